# Language level, warnings and output folders shared by every target.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# The hot loops are generated at run time, so -O3 would only slow the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Results must not depend on which multiply-adds a compiler chooses to fuse.
add_compile_options(-ffp-contract=off -fno-math-errno)
# GCC otherwise spends a twentieth of a large unit on collecting its garbage.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
add_link_options(-Wl,--as-needed -Wl,--gc-sections)

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Holds a target of our own code to the project's warnings. Headers are included by their path
# from the project's root.
function(hooke_strict target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Werror -Wno-missing-field-initializers)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
endfunction()

# Parsing the libraries' headers takes seconds in every unit, so they are precompiled, once for each
# set of options: a header can only be used with the options that it was compiled with.
if(HOOKE_TSAN OR HOOKE_FUZZ)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# hooke_precompile(NAME OPTIONS HEADER...) defines what hooke_use_precompiled(TARGET NAME) uses.
function(hooke_precompile name options)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cc" CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/empty.cc")
  target_compile_options(${name} PRIVATE ${options})
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <chrono> <cmath> <complex> <condition_variable> <deque> <filesystem>
    <functional> <map> <memory> <mutex> <numeric> <optional> <span> <string> <thread>
    <unordered_map> <variant> <vector>
    <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h> <absl/status/statusor.h>
    <absl/strings/str_cat.h> <absl/strings/str_format.h> <absl/strings/str_join.h>
    <absl/strings/str_split.h>
    <google/protobuf/descriptor.pb.h> <google/protobuf/wire_format.h> ${ARGN})
endfunction()

function(hooke_use_precompiled target name)
  set_target_properties(${target} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM ${name})
endfunction()

hooke_precompile(hooke_headers "")
hooke_precompile(hooke_headers_light $<$<CONFIG:Release>:-O1>)
# For the targets that link gRPC, which adds -pthread.
hooke_precompile(hooke_headers_grpc "$<$<CONFIG:Release>:-O1>;-pthread" <grpcpp/grpcpp.h>)

# Most of a file's compile time goes to its headers, so files are compiled several at a time. Two
# files of one target must therefore not define the same private name.
function(hooke_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
endfunction()

# For code that is in no hot path, where -O2 would only slow the build.
function(hooke_optimize_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  hooke_use_precompiled(${target} hooke_headers_light)
endfunction()

# For a source whose templates take long to optimize and no time to run, such as CLI11's.
function(hooke_do_not_optimize source)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# hooke_library(NAME SOURCES a.cc ... [PUBLIC libs...] [PRIVATE libs...])
function(hooke_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(${name} STATIC ${ARG_SOURCES})
  hooke_strict(${name})
  hooke_unity(${name})
  hooke_use_precompiled(${name} hooke_headers)
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()
