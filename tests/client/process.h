// Runs the built programs as a user would.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <string>

namespace hooke::client {

struct Outcome {
  // The exit status, or minus the number of the signal that ended it.
  int status = 0;
  std::string out;
  std::string err;
};

// A shell command with the built programs on its PATH and no HOOKE_SERVER of the caller's. Start it
// with `exec` for pid() to be the program's own. It is killed if it still runs at destruction.
class Process {
 public:
  explicit Process(const std::string& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }

  // Waits for the next line of standard output, and gives it without its end; "" if there is none.
  std::string ReadLine();

  // Waits for the end, and gives what has not been read yet. Call it once.
  Outcome Finish();

 private:
  pid_t pid_ = -1;
  FILE* out_ = nullptr;
  FILE* err_ = nullptr;
};

Outcome Shell(const std::string& command);

// The standard output of a command, without its last line break. The test fails if the command
// does.
std::string Output(const std::string& command);

// The number after `"key": ` in a line of JSON, or NaN.
double JsonNumber(const std::string& json, const std::string& key);

}  // namespace hooke::client
