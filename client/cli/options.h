// What the command line asked for, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hooke::client {

enum class Format : uint8_t { kTable, kCsv, kJson };

// A flag such as `--dt`, which replaces one text field in a section of the scene.
struct FieldOverride {
  std::string flag;
  std::string section;
  std::string field;
  std::string value;
};

// Each is empty if it was not given.
struct CredentialFlags {
  std::string token_file;
  std::string authority;
  std::string certificate;
  std::string key;
  bool insecure = false;
};

// Each command reads the fields that it has flags for.
struct Options {
  // Empty asks for a private server.
  std::string server;
  CredentialFlags credentials;
  std::string request_id;
  // Seconds.
  std::optional<double> reconnect;
  Format format = Format::kCsv;

  std::vector<std::string> scenes;
  // Each `NAME=VALUE`.
  std::vector<std::string> settings;
  std::vector<FieldOverride> overrides;

  std::vector<std::string> columns;
  bool last = false;
  bool stats = false;
  bool check = false;
  std::vector<std::string> methods;
  std::string output;
  std::string plot;
  std::string frames;
  std::string residuals;
  // Each `NAME=FROM:TO:COUNT` or `NAME=A,B,C`.
  std::vector<std::string> axes;

  // More flags for a private server.
  std::vector<std::string> private_flags;
  bool no_open = false;

  // A session or a job.
  std::string id;
  std::optional<int64_t> steps;
  std::optional<double> to;
  std::optional<double> by;
  std::optional<double> speed;
  bool apply = false;
};

}  // namespace hooke::client
