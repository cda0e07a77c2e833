#include "server/base/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <mutex>
#include <utility>

namespace hooke::server {
namespace {

struct AllMetrics {
  prometheus::Registry registry;
  std::mutex hooks_mutex;
  std::list<std::function<void()>> hooks;
};

AllMetrics& Metrics() {
  static auto* const all = new AllMetrics;
  return *all;
}

}  // namespace

Counter::Counter(const std::string& name, const std::string& help, const Labels& labels)
    : series_(&prometheus::BuildCounter()
                   .Name(name)
                   .Help(help)
                   .Register(Metrics().registry)
                   .Add(labels)) {}

void Counter::Add(double amount) const { series_->Increment(amount); }

Gauge::Gauge(const std::string& name, const std::string& help, const Labels& labels)
    : series_(&prometheus::BuildGauge()
                   .Name(name)
                   .Help(help)
                   .Register(Metrics().registry)
                   .Add(labels)) {}

void Gauge::Set(double value) const { series_->Set(value); }
void Gauge::Add(double amount) const { series_->Increment(amount); }

Histogram::Histogram(const std::string& name, const std::string& help, const Labels& labels)
    : series_(&prometheus::BuildHistogram()
                   .Name(name)
                   .Help(help)
                   .Register(Metrics().registry)
                   .Add(labels, prometheus::Histogram::BucketBoundaries{
                                    1e-4, 1e-3, 5e-3, 0.025, 0.1, 0.5, 2.5, 10, 60, 600})) {}

void Histogram::Observe(double seconds) const { series_->Observe(seconds); }

ScrapeHook::ScrapeHook(std::function<void()> update) {
  const std::lock_guard lock(Metrics().hooks_mutex);
  place_ = Metrics().hooks.insert(Metrics().hooks.end(), std::move(update));
}

ScrapeHook::~ScrapeHook() {
  const std::lock_guard lock(Metrics().hooks_mutex);
  Metrics().hooks.erase(place_);
}

std::string ScrapeMetrics() {
  const std::lock_guard lock(Metrics().hooks_mutex);
  for (const std::function<void()>& update : Metrics().hooks) update();
  return prometheus::TextSerializer().Serialize(Metrics().registry.Collect());
}

}  // namespace hooke::server
