cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # The first setting lets it cache what uses a precompiled header. The second spares each new unit
  # a run of the preprocessor.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 "${CCACHE}")
endif()

project(hooke VERSION 0.3.0 LANGUAGES C CXX)

option(HOOKE_TESTS "Build the tests" ON)
option(HOOKE_TSAN "Build the server and the tests with ThreadSanitizer" OFF)
option(HOOKE_FUZZ "Build the fuzzers, as `./dev fuzz` does" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Proto.cmake)

find_package(absl REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(scene_file)
add_subdirectory(client)
if(HOOKE_TSAN)
  add_compile_options(-fsanitize=thread -g1 -O0)
  add_link_options(-fsanitize=thread)
endif()

add_subdirectory(server)
include(cmake/Install.cmake)

if(HOOKE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
