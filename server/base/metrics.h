// The process's Prometheus metrics. It keeps prometheus-cpp's headers in one file.
//
// These are handles: two with the same name and labels are one series, which lasts as long as the
// process. So a label never holds what a caller chooses. Make a counter before its first event,
// since Prometheus sees no increase in a series that starts at 1. Thread-safe.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
}  // namespace prometheus

namespace hooke::server {

using Labels = std::map<std::string, std::string>;

class Counter {
 public:
  Counter(const std::string& name, const std::string& help, const Labels& labels = {});
  void Add(double amount = 1) const;

 private:
  prometheus::Counter* series_;
};

class Gauge {
 public:
  Gauge(const std::string& name, const std::string& help, const Labels& labels = {});
  void Set(double value) const;
  void Add(double amount) const;

 private:
  prometheus::Gauge* series_;
};

// Of durations, from 100 microseconds to minutes.
class Histogram {
 public:
  Histogram(const std::string& name, const std::string& help, const Labels& labels = {});
  void Observe(double seconds) const;

 private:
  prometheus::Histogram* series_;
};

// While it exists, `update` is called before each scrape, to set gauges.
class ScrapeHook {
 public:
  explicit ScrapeHook(std::function<void()> update);
  ScrapeHook(const ScrapeHook&) = delete;
  ScrapeHook& operator=(const ScrapeHook&) = delete;
  ~ScrapeHook();

 private:
  std::list<std::function<void()>>::iterator place_;
};

// Every series, in Prometheus's text format.
std::string ScrapeMetrics();

}  // namespace hooke::server
