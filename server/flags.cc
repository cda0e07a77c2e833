#include "server/flags.h"

#include <algorithm>
#include <map>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "server/base/cpu_quota.h"

namespace hooke::server {
namespace {

constexpr char kExamples[] = R"(Examples:
  hooke-server --data hooke-data
  hooke-server --listen unix:hooke.sock --data hooke-data
  hooke-server --listen 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem --tokens-file tokens
  hooke-server --health-check 127.0.0.1:50051

HOOKE_SERVER_TOKENS may hold the entries of --tokens-file, and the other variables for credentials
may hold PEM text in place of a path.)";

constexpr int64_t kLargestLimit = int64_t{1} << 40;

int64_t DefaultOwnerMemory(int64_t of_process) { return of_process / 4 * 3; }

// Puts a flag in a group of the help, and lets HOOKE_SERVER_ and its name stand for it.
CLI::Option* Setting(const std::string& group, CLI::Option* option) {
  const std::string name = absl::StrReplaceAll(option->get_lnames().front(), {{"-", "_"}});
  return option->group(group)->envname("HOOKE_SERVER_" + absl::AsciiStrToUpper(name));
}

// CLI11 would read a whole number that starts with 0 as octal.
std::string WithoutLeadingZeros(std::string text) {
  while (text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1])) text.erase(0, 1);
  return text;
}

// The flag counts in `unit`s of `value`.
void AddLimit(CLI::App& app, const std::string& flag, int64_t& value, const std::string& help,
              int64_t unit = 1, int64_t most = kLargestLimit) {
  const auto store = [&value, unit](int64_t count) { value = count * unit; };
  Setting("Limits", app.add_option_function<int64_t>(flag, store, help))
      ->transform(WithoutLeadingZeros)
      ->check(CLI::Range(int64_t{1}, most).description(""))
      ->type_name("N")
      ->default_str(std::to_string(value / unit));
}

void AddLimitFlags(CLI::App& app, ServerOptions& options) {
  constexpr int64_t kMebibyte = 1 << 20;
  Limits& limits = options.backend.limits;
  Quotas& quotas = options.backend.quotas;
  AddLimit(app, "--max-request-mib", options.rpc.max_request_bytes,
           "The size of a request, and so of a scene", kMebibyte, 2047);
  AddLimit(app, "--max-nesting", limits.nesting, "Brackets, calls and helpers in one another", 1,
           1000);
  AddLimit(app, "--max-states", limits.states, "States of a model, and entries of a list");
  AddLimit(app, "--max-graph-nodes", limits.graph_nodes, "Operations of a model to compile", 1,
           1'000'000'000);
  AddLimit(app, "--max-loop-passes", limits.loop_passes,
           "Passes of a loop or sum in one evaluation");
  AddLimit(app, "--max-memory-mib", options.memory.process,
           "Memory; by default 90% of the container's or machine's", kMebibyte);
  AddLimit(app, "--max-owner-memory-mib", options.memory.owner,
           "Memory of one owner; by default 75% of --max-memory-mib", kMebibyte);
  AddLimit(app, "--max-sessions", quotas.sessions, "Sessions of one owner");
  AddLimit(app, "--max-history-mib", quotas.history_bytes,
           "History of one session; the oldest is dropped", kMebibyte);
  AddLimit(app, "--max-streams", quotas.streams, "Streams of one owner at a time, and other calls");
  AddLimit(app, "--max-queued-jobs", quotas.queued_jobs, "Jobs of one owner that are not over");
  Setting("Limits",
          app.add_option("--max-job-seconds", quotas.job_seconds, "Computing time of one job"))
      ->check(CLI::Range(1e-3, 1e9).description(""))
      ->type_name("SECONDS")
      ->capture_default_str();
}

void AddCredentialFlags(CLI::App& app, ServerOptions& options) {
  const auto add = [&](const std::string& flag, std::string& value, const std::string& help) {
    Setting("Credentials", app.add_option(flag, value, help))
        ->type_name("FILE")
        ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
  };
  CredentialSources& sources = options.credentials;
  add("--tls-cert", sources.certificate, "Serve TLS with this PEM certificate chain");
  add("--tls-key", sources.key, "Its private key");
  add("--client-ca", sources.client_ca, "Demand a client certificate that one of these signed");
  add("--tokens-file", sources.tokens_file, "Demand a bearer token; each line is OWNER:TOKEN");
  Setting("Credentials",
          app.add_flag("--insecure", options.insecure, "Let anyone in, from other machines too"));
}

void AddOperationsFlags(CLI::App& app, ServerOptions& options) {
  const auto add = [&](const std::string& flag, const std::string& help, const auto& fallback,
                       const auto& check, const auto& store) {
    using Value = std::decay_t<decltype(fallback)>;
    return Setting("Operations", app.add_option_function<Value>(flag, store, help))
        ->check(check)
        ->default_val(fallback);
  };
  Setting("Operations", app.add_option("--metrics", options.metrics_address,
                                       "Serve /metrics, /readyz and /healthz over HTTP"))
      ->type_name("HOST:PORT");
  add("--log-format", "How to write the log", std::string("text"), CLI::IsMember({"text", "json"}),
      [&options](const std::string& format) { options.log.json = format == "json"; });
  const std::map<std::string, LogLevel> levels = {{"debug", LogLevel::kDebug},
                                                  {"info", LogLevel::kInfo},
                                                  {"warning", LogLevel::kWarning},
                                                  {"error", LogLevel::kError}};
  add("--log-level", "debug logs every call", std::string("info"), CLI::IsMember(levels),
      [&options, levels](const std::string& level) { options.log.level = levels.at(level); });
  add("--drain-seconds", "How long calls may go on after SIGTERM", options.drain_time.count(),
      CLI::Range(0, 86'400).description(""),
      [&options](double seconds) { options.drain_time = std::chrono::duration<double>(seconds); });
  add("--idle-seconds", "How long an unused session stays in memory", 300.0,
      CLI::Range(1e-3, 1e8).description(""), [&options](double seconds) {
        options.backend.session_idle_time =
            std::chrono::milliseconds(static_cast<int64_t>(1000 * seconds));
      });
}

void AddQueueFlags(CLI::App& app, QueueOptions& options) {
  CLI::Option* queue =
      Setting("Queue",
              app.add_option("--queue", options.urls, "Keep jobs in NATS: nats://HOST:PORT,..."))
          ->type_name("URLS")
          ->check([](const std::string& urls) {
            const bool known = urls.starts_with("nats://") || urls.starts_with("tls://");
            return known ? "" : "a queue's URL starts with nats:// or tls://";
          });
  Setting("Queue", app.add_flag("--worker", options.worker,
                                "Run its jobs and sweeps; take calls only with --listen"))
      ->needs(queue);
  Setting("Queue", app.add_option("--lease-seconds", options.lease_seconds,
                                  "How long a silent worker keeps its work; 10 in a new queue"))
      ->check(CLI::Range(0.1, 3600.0).description(""))
      ->needs(queue);
  Setting("Queue", app.add_option("--job-retention-seconds", options.retention_seconds,
                                  "Delete a job this long after it ends; by default never"))
      ->check(CLI::Range(1.0, 1e9).description(""));
}

}  // namespace

std::optional<int> ParseFlags(int argc, char** argv, ServerOptions& options) {
  // With two threads, a job never takes the only one.
  options.backend.threads = std::max(2, UsableCores());
  options.memory.process = UsableMemory() / 10 * 9;
  options.memory.owner = DefaultOwnerMemory(options.memory.process);
  options.rpc.listen = "127.0.0.1:50051";
  std::string data;

  CLI::App app("Serves hooke's simulations, sessions and jobs over gRPC.", "hooke-server");
  app.footer(kExamples);
  app.set_version_flag("--version", "hooke-server " HOOKE_VERSION);
  CLI::Option* listen = app.add_option("--listen", options.rpc.listen, "host:port or unix:PATH")
                            ->type_name("ADDRESS")
                            ->capture_default_str();
  CLI::Option* keep =
      app.add_option("--data", data, "Keep sessions and jobs here, and not just in memory")
          ->type_name("DIR")
          ->check([](const std::string& name) {
            return name.empty() ? "the directory's name is empty" : "";
          });
  app.add_option("--http", options.http.listener.listen, "Serve the viewer and gRPC-Web here")
      ->type_name("HOST:PORT");
  Setting("Options", app.add_option("--http-host", options.http.hosts,
                                    "DNS names that browsers may use for --http"))
      ->type_name("NAME,...")
      ->delimiter(',');
  Setting("Options", app.add_option("--threads", options.backend.threads,
                                    "Threads that compute; by default one to a core"))
      ->transform(WithoutLeadingZeros)
      ->check(CLI::Range(1, 4096));
  CLI::Option* health = app.add_option("--health-check", options.health_address,
                                       "Exit with 0 if that server is serving")
                            ->type_name("ADDRESS");
  app.add_option("--private-fd", options.private_socket,
                 "Serve only this connected or listening socket, until standard input closes")
      ->type_name("FD")
      ->excludes(listen, keep, health);
  AddCredentialFlags(app, options);
  AddLimitFlags(app, options);
  AddQueueFlags(app, options.backend.queue);
  AddOperationsFlags(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ExtrasError&) {
    // Only a flag is quoted, since a stray word may be a secret.
    const std::vector<std::string> extra = app.remaining();
    const bool flag = !extra.empty() && extra[0].starts_with("--") && !extra[0].starts_with("---");
    app.exit(CLI::ExtrasError(flag ? "unknown flag " + extra[0].substr(0, extra[0].find('='))
                                   : "an argument belongs to no flag",
                              CLI::ExitCodes::ExtrasError));
    return kBadUsage;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (app.count("--max-owner-memory-mib") == 0)
    options.memory.owner = DefaultOwnerMemory(options.memory.process);
  options.backend.data = data;
  if (options.private_socket) options.backend.queue = {};
  options.takes_calls = !options.backend.queue.worker || listen->count() > 0;
  if (!options.takes_calls) options.rpc.listen.clear();
  if (options.private_socket) options.log = {.level = LogLevel::kError};
  return std::nullopt;
}

}  // namespace hooke::server
