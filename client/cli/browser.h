// Opens links in the user's browser.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/status.h"

namespace hooke::client {

// Does nothing where there is no desktop and no $BROWSER, or if the browser cannot be started.
class Browser {
 public:
  Browser() = default;
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  static void Open(const std::string& link);

  // Every user can read a program's arguments in /proc. So the browser is given a page that leads
  // to `link`, in a folder that only this user can enter. It lasts as long as this object.
  absl::Status OpenSecretly(const std::string& link);

 private:
  std::filesystem::path folder_;
};

}  // namespace hooke::client
