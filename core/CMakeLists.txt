# Each library links only those above it.

hooke_library(hooke_base
  SOURCES base/input_error.cc base/text.cc
  PUBLIC absl::status absl::statusor absl::strings absl::str_format)

add_library(hooke_core INTERFACE)
add_library(hooke::core ALIAS hooke_core)
target_link_libraries(hooke_core INTERFACE hooke_base hooke_scene_proto)
