#include "client/cli/command_line.h"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/text.h"

namespace hooke::client {
namespace {

struct OverrideFlag {
  const char* section;
  const char* field;
  const char* type;
  const char* help;
};

constexpr std::array<OverrideFlag, 7> kOverrideFlags = {{
    {"integrator", "method", "NAME", "The integrator, such as rk4, verlet or auto"},
    {"integrator", "dt", "EXPR", "The step of a fixed-step method"},
    {"integrator", "rtol", "EXPR", "The relative tolerance of an adaptive method"},
    {"integrator", "atol", "EXPR", "The absolute tolerance of an adaptive method"},
    {"integrator", "engine", "NAME", "auto, compiled or interpreted; all give the same bits"},
    {"time", "until", "EXPR", "The time at which to end"},
    {"time", "every", "EXPR", "The interval between samples"},
}};

constexpr char kFooter[] = R"(Examples:
  hooke run examples/oscillator.yaml --set k=4 --until 20
  hooke optimize examples/triangle.yaml -o tuned.yaml
  hooke COMMAND --help

Exit status: 0 done, 1 the simulation failed, 2 bad input, 3 no server, 130 interrupted.)";

// Declares the commands, and fills an Invocation as they are parsed.
class Grammar {
 public:
  explicit Grammar(Invocation& invocation) : invocation_(invocation), options_(invocation.options) {
    app_.set_version_flag("--version", "hooke " HOOKE_VERSION);
    AddServerFlag(app_);
    AddSceneCommands();
    AddViewCommand();
    AddSessionCommands(*app_.add_subcommand("session", "Step, change and watch a live simulation"));
    AddJobCommands(*app_.add_subcommand("job", "Queue optimizations on a server"));
    app_.footer(kFooter);
  }

  CLI::App& app() { return app_; }

 private:
  void AddServerFlag(CLI::App& command) {
    Text(command, "--server", "ADDRESS",
         "host:port, tls://host:port or unix:PATH; the default is $HOOKE_SERVER",
         [this](const std::string& address) { options_.server = address; });
    const auto add = [&](const char* flag, const char* help, std::string& path) {
      Text(command, flag, "FILE", help, [&path](const std::string& text) {
        path = text;
      })->group("Credentials");
    };
    CredentialFlags& flags = options_.credentials;
    add("--token-file", "A bearer token; or set $HOOKE_TOKEN", flags.token_file);
    add("--tls-ca", "Use TLS, and trust this authority", flags.authority);
    add("--tls-cert", "Use TLS, and show this certificate", flags.certificate);
    add("--tls-key", "Its private key", flags.key);
    command
        .add_flag_callback(
            "--insecure", [&flags] { flags.insecure = true; }, "Send the token without TLS")
        ->group("Credentials");
  }

  // A flag with one value. Given twice, the last one counts.
  static CLI::Option* Text(CLI::App& command, const std::string& flag, const std::string& type,
                           const std::string& help,
                           const std::function<void(const std::string&)>& store) {
    return command.add_option_function<std::string>(flag, store, help)
        ->type_name(type)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  static CLI::Option* Number(CLI::App& command, const std::string& flag, const std::string& type,
                             const std::string& help, std::optional<double>& value) {
    return Text(command, flag, type, help, [flag, &value](const std::string& text) {
      if (!absl::SimpleAtod(text, &value.emplace()) || !std::isfinite(*value)) {
        throw CLI::ValidationError(flag, Quoted(text) + " is not a finite number");
      }
    });
  }

  // Finds most reasons why the file could not be written before the work is done, and not after.
  static void OutputFile(CLI::App& command, const std::string& flag, const std::string& extension,
                         const std::string& help, std::string& value) {
    Text(command, flag, "FILE" + extension, help,
         [flag, extension, &value](const std::string& path) {
           const std::string origin = absl::StrCat(flag.substr(0, flag.find(',')), " ", path);
           std::error_code ignored;
           if (path == "-" || std::filesystem::is_directory(path, ignored) ||
               !absl::EndsWithIgnoreCase(path, extension)) {
             throw CLI::ValidationError(
                 origin, absl::StrCat("expected the name of a file",
                                      extension.empty() ? "" : " that ends in ", extension));
           }
           const std::string folder = std::filesystem::path(path).replace_filename(".");
           if (access(path.c_str(), W_OK) != 0 &&
               (errno != ENOENT || access(folder.c_str(), W_OK) != 0)) {
             throw CLI::ValidationError(origin, std::strerror(errno));
           }
           value = path;
         });
  }

  void AddPlotFlag(CLI::App& command, const std::string& what) {
    OutputFile(command, "--plot", ".svg", "Also draw " + what, options_.plot);
  }

  static CLI::Option* List(CLI::App& command, const std::string& flag, const std::string& type,
                           const std::string& help, std::vector<std::string>& values) {
    return command.add_option(flag, values, help)->option_text(type)->allow_extra_args(false);
  }

  CLI::App& Add(CLI::App& parent, const std::string& name, Command run, const std::string& help,
                const std::vector<std::string>& examples) {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.callback([this, run] { invocation_.command = run; });
    command.footer("Examples:\n  " + absl::StrJoin(examples, "\n  "));
    parent.require_subcommand(0, 1);
    AddServerFlag(command);
    if (name == "watch" || name == "wait") {
      Number(command, "--reconnect", "SECONDS",
             "How long to wait for a server that went away; the default is 300",
             options_.reconnect);
    } else if (&parent != &app_ && name != "list" && name != "show") {
      Text(command, "--request-id", "TEXT",
           "Repeated with the same one, the command takes effect once",
           [this](const std::string& id) { options_.request_id = id; });
    }
    Text(command, "--format", "table|csv|json", "The default is table on a terminal, and else csv",
         [this](const std::string& name) {
           if (name != "table" && name != "csv" && name != "json") {
             throw CLI::ValidationError("--format", Quoted(name) + " is not table, csv or json");
           }
           options_.format = name == "table" ? Format::kTable
                             : name == "csv" ? Format::kCsv
                                             : Format::kJson;
         });
    return command;
  }

  CLI::App& WithScene(CLI::App& command, bool several = false) {
    const std::string help = "A YAML or JSON file, or - for standard input";
    CLI::Option* scenes =
        several ? command.add_option("SCENE", options_.scenes, help)
                : command.add_option_function<std::string>(
                      "SCENE", [this](const std::string& path) { options_.scenes = {path}; }, help);
    scenes->required()->option_text(" ");
    List(command, "--set", "NAME=VALUE", "Replace a parameter or an initial value; repeatable",
         options_.settings);
    for (const OverrideFlag& spec : kOverrideFlags) {
      const std::string flag = absl::StrCat("--", spec.field);
      Text(command, flag, spec.type, spec.help, [this, flag, &spec](const std::string& value) {
        options_.overrides.push_back({flag, spec.section, spec.field, value});
      });
    }
    return command;
  }

  CLI::App& WithId(CLI::App& command) {
    command.add_option("ID", options_.id, "As `list` shows it")->required()->option_text(" ");
    return command;
  }

  CLI::App& WithColumns(CLI::App& command) {
    List(command, "--columns", "A,B", "Only t and these columns; * matches anything",
         options_.columns)
        ->delimiter(',');
    return command;
  }

  CLI::Option* WithAxes(CLI::App& command) {
    return List(command, "--vary", "NAME=VALUES",
                "FROM:TO:COUNT or A,B,C; repeatable, and the last changes fastest", options_.axes);
  }

  void WithResiduals(CLI::App& command) {
    OutputFile(command, "--residuals", "", "Write a fit's data beside the fitted model, as CSV",
               options_.residuals);
  }

  void AddSceneCommands() {
    CLI::App& run = WithColumns(
        WithScene(Add(app_, "run", RunScene, "Simulate a scene and stream its samples",
                      {"hooke run examples/oscillator.yaml --method verlet --dt 0.01 > samples.csv",
                       "hooke run examples/triangle.yaml --set 'rest=[0.2,0.2,0.3]' --last",
                       "hooke run examples/triangle.yaml --columns 'a.*,area' --format json"})));
    run.add_flag("--last", options_.last, "Only the last sample");
    run.add_flag("--check", options_.check,
                 "Say how many digits hold, from a much more accurate run");
    run.add_flag("--stats", options_.stats, "Report the work done on standard error");
    AddPlotFlag(run, "the motion, and the columns against time");
    OutputFile(run, "--frames", ".pvd", "Also write each sample's shapes, for ParaView",
               options_.frames);

    WithScene(Add(app_, "check", CheckScene, "Validate a scene and describe its model",
                  {"hooke check examples/triangle.yaml"}));

    CLI::App& compare = WithScene(
        Add(app_, "compare", CompareMethods, "Measure the error, order and cost of several methods",
            {"hooke compare examples/oscillator.yaml --methods euler,verlet,rk4 --dt 0.01"}));
    List(compare, "--methods", "A,B", "The default is all that suit the scene", options_.methods)
        ->delimiter(',');
    AddPlotFlag(compare, "each method's error, cost and order");

    WithScene(Add(app_, "gradient", DifferentiateScene, "Print a scene's cost and its gradient",
                  {"hooke gradient examples/triangle.yaml --format json",
                   "hooke gradient examples/triangle.yaml --check"}))
        .add_flag("--check", options_.check, "Compare it with finite differences");

    CLI::App& optimize =
        WithScene(Add(app_, "optimize", OptimizeScene, "Tune the parameters that a scene varies",
                      {"hooke optimize examples/triangle.yaml -o tuned.yaml"}));
    OutputFile(optimize, "-o,--output", "", "Write the scene with the result in it",
               options_.output);
    AddPlotFlag(optimize, "the cost's history, and the run before and after, or the fit");
    WithResiduals(optimize);

    CLI::App& sweep = WithColumns(WithScene(
        Add(app_, "sweep", SweepScene, "Run a scene for every point of a grid",
            {"hooke sweep examples/oscillator.yaml --vary k=1:10:100 --vary x=0.5,1,2"})));
    WithAxes(sweep)->required();
    AddPlotFlag(sweep, "each result against the varied values");
  }

  void AddViewCommand() {
    CLI::App& view =
        WithScene(Add(app_, "view", ViewScene, "Show a scene, or the examples, in the browser",
                      {"hooke view examples/double_pendulum.yaml",
                       "hooke view --http 127.0.0.1:8080 --no-open"}));
    view.get_option("SCENE")->required(false);
    view.add_flag("--no-open", options_.no_open, "Only print the address");
    view.preparse_callback([this](size_t) { options_.private_flags = {"--http", "127.0.0.1:0"}; });
    Text(view, "--http", "HOST:PORT", "Where a private server listens; the default is 127.0.0.1:0",
         [this](const std::string& address) {
           options_.private_flags = {"--http", address};
         });
  }

  void AddSessionCommands(CLI::App& session) {
    session.footer(R"(Examples:
  hooke-server --listen unix:hooke.sock --data store &
  export HOOKE_SERVER=unix:hooke.sock
  id=$(hooke session create examples/oscillator.yaml)
  hooke session step "$id" --to 1
  hooke session set "$id" k=4)");
    WithScene(Add(session, "create", CreateSession, "Start a paused session and print its id",
                  {"hooke session create examples/oscillator.yaml --dt 0.001"}));

    CLI::App& step = WithColumns(WithId(
        Add(session, "step", StepSession, "Advance, and print the new sample",
            {"hooke session step ID --steps 100", "hooke session step ID --set k=4 --by 2"})));
    List(step, "--set", "NAME=VALUE", "First change a parameter or a state; repeatable",
         options_.settings);
    CLI::Option* steps =
        Text(step, "--steps", "N", "Take N steps", [this](const std::string& text) {
          if (!absl::SimpleAtoi(text, &options_.steps.emplace())) {
            throw CLI::ValidationError("--steps", Quoted(text) + " is not a whole number");
          }
        });
    CLI::Option* to = Number(step, "--to", "T", "Land exactly on the time T", options_.to);
    CLI::Option* by = Number(step, "--by", "DT", "Advance by DT simulated seconds", options_.by);
    step.callback([=, this] {
      if (steps->empty() + to->empty() + by->empty() != 2) {
        throw CLI::ValidationError("give exactly one of --steps, --to and --by");
      }
      invocation_.command = StepSession;
    });

    WithId(Add(session, "set", SetSession, "Change parameters and states, all or none",
               {"hooke session set ID k=4 x=0.5 'rest=[0.1,0.1,0.2]'"}))
        .add_option("NAME=VALUE", options_.settings, "A number, or a list of numbers")
        ->required()
        ->option_text(" ");
    WithColumns(WithId(Add(session, "show", ShowSession, "Print the current sample",
                           {"hooke session show ID --format json"})));
    WithColumns(WithId(Add(session, "watch", WatchSession, "Stream samples until interrupted",
                           {"hooke session watch ID --columns x"})));
    Number(WithId(Add(session, "play", PlaySession, "Advance with the clock",
                      {"hooke session play ID --speed 10"})),
           "--speed", "X", "Simulated seconds per second; the default is 1", options_.speed);
    WithId(Add(session, "pause", PauseSession, "Stop playing", {"hooke session pause ID"}));
    Number(WithId(Add(session, "rewind", RewindSession, "Go back, and discard later changes",
                      {"hooke session rewind ID --to 0.5"})),
           "--to", "T", "The time to return to", options_.to)
        ->required();
    WithId(Add(session, "fork", ForkSession, "Copy a session and print the new id",
               {"hooke session fork ID"}));
    AddSessionOptimize(session);
    Add(session, "list", ListSessions, "List the sessions", {"hooke session list"});
    WithId(Add(session, "delete", DeleteSession, "Remove a session", {"hooke session delete ID"}));
  }

  void AddSessionOptimize(CLI::App& session) {
    CLI::App& optimize = WithId(Add(session, "optimize", OptimizeSession,
                                    "Tune parameters for runs from the present state",
                                    {"hooke session optimize ID --by 2 --apply"}));
    Number(optimize, "--to", "T", "End the runs at the time T; the default is the scene's end",
           options_.to)
        ->excludes(
            Number(optimize, "--by", "DT", "End the runs DT simulated seconds ahead", options_.by));
    optimize.add_flag("--apply", options_.apply, "Give the session the result");
  }

  void AddJobCommands(CLI::App& job) {
    job.footer(R"(Examples:
  export HOOKE_SERVER=unix:hooke.sock
  id=$(hooke job submit examples/triangle.yaml)
  hooke job wait "$id")");
    WithAxes(WithScene(Add(job, "submit", SubmitJobs, "Queue optimizations and print one id a line",
                           {"hooke job submit scenes/*.yaml",
                            "hooke job submit examples/triangle.yaml --vary target=0.1:0.3:5"}),
                       /*several=*/true));
    WithResiduals(WithId(Add(job, "wait", WaitForJob, "Wait for a job and print its result",
                             {"hooke job wait ID --format json"})));
    WithId(Add(job, "watch", WatchJob, "Stream a job's cost after each iteration",
               {"hooke job watch ID > history.csv"}));
    Add(job, "list", ListJobs, "List the jobs", {"hooke job list"});
    WithId(Add(job, "show", ShowJob, "Describe a job and its best point", {"hooke job show ID"}));
    WithId(Add(job, "cancel", CancelJob, "Stop a job; it keeps its best point",
               {"hooke job cancel ID"}));
    WithId(Add(job, "delete", DeleteJob, "Stop a job and remove it", {"hooke job delete ID"}));
  }

  CLI::App app_{"Simulates and optimizes the physical model in a scene file.", "hooke"};
  Invocation& invocation_;
  Options& options_;
};

// The commands that were named, from `hooke` inward.
std::vector<const CLI::App*> NamedCommands(const CLI::App& app) {
  std::vector<const CLI::App*> chain = {&app};
  while (!chain.back()->get_subcommands().empty()) {
    chain.push_back(chain.back()->get_subcommands().front());
  }
  return chain;
}

absl::Status UsageError(const CLI::App& app, std::string cause) {
  const std::vector<const CLI::App*> chain = NamedCommands(app);
  // A word that fits nowhere explains whatever else went wrong.
  if (const std::vector<std::string> extra = app.remaining(/*recurse=*/true); !extra.empty()) {
    std::vector<std::string> known;
    for (const CLI::App* command : chain.back()->get_subcommands({})) {
      known.push_back(command->get_name());
    }
    const char* kind = extra.front().starts_with("-") ? "unknown flag "
                       : known.empty()                ? "unexpected argument "
                                                      : "unknown command ";
    for (const CLI::Option* option : chain.back()->get_options())
      known.push_back(option->get_name());
    const std::string word = extra.front().substr(0, extra.front().find('='));
    cause = kind + Quoted(extra.front()) + Suggestion(word, known);
  }
  const auto name = [](std::string* out, const CLI::App* command) { *out += command->get_name(); };
  return absl::InvalidArgumentError(
      absl::StrCat(cause, "\nSee `", absl::StrJoin(chain, " ", name), " --help`."));
}

// What the last of `words` could become, one to a line. Nothing leaves it to the shell to offer
// files.
std::string Completions(const CLI::App& app, const std::vector<std::string>& words) {
  if (words.empty()) return "";
  const CLI::App* command = &app;
  const CLI::Option* awaited = nullptr;
  for (size_t w = 0; w + 1 < words.size(); ++w) {
    for (const CLI::App* inner : command->get_subcommands({})) {
      if (inner->get_name() == words[w]) command = inner;
    }
    awaited = words[w].starts_with("-") ? command->get_option_no_throw(words[w]) : nullptr;
  }
  std::vector<std::string> known;
  if (awaited != nullptr && awaited->get_items_expected_max() > 0) {
    const std::string type = awaited->get_type_name();
    if (absl::StrContains(type, '|')) known = absl::StrSplit(type, '|');
  } else if (words.back().starts_with("-")) {
    for (const CLI::Option* option : command->get_options()) known.push_back(option->get_name());
  } else {
    for (const CLI::App* inner : command->get_subcommands({})) known.push_back(inner->get_name());
  }
  std::erase_if(known, [&](const std::string& word) { return !word.starts_with(words.back()); });
  return absl::StrJoin(known, "\n") + (known.empty() ? "" : "\n");
}

}  // namespace

absl::StatusOr<Invocation> ParseCommandLine(int argc, const char* const* argv) {
  Invocation invocation;
  invocation.options.format = isatty(STDOUT_FILENO) != 0 ? Format::kTable : Format::kCsv;
  if (const char* address = std::getenv("HOOKE_SERVER")) invocation.options.server = address;
  Grammar grammar(invocation);
  CLI::App& app = grammar.app();
  // The scripts in client/completion ask this way.
  if (argc > 1 && std::string_view(argv[1]) == "--complete") {
    return Invocation{.help = Completions(app, {argv + 2, argv + argc})};
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream help;
    app.exit(request, help);
    return Invocation{.help = help.str()};
  } catch (const CLI::ParseError& error) {
    return UsageError(app, error.what());
  }
  if (invocation.command == nullptr) {
    return absl::InvalidArgumentError("a command is missing\n\n" + app.help());
  }
  if (NamedCommands(app).size() > 2 && invocation.options.server.empty()) {
    return absl::UnavailableError(
        "sessions and jobs live on a server, and none is named: start one with `hooke-server "
        "--listen ADDRESS --data DIR`, and give --server ADDRESS or set HOOKE_SERVER");
  }
  return invocation;
}

}  // namespace hooke::client
