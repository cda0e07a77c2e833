find_package(CLI11 REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(yaml-cpp REQUIRED)

# Scene and data files to a hooke.v1.Scene, and back. It holds no gRPC and no solver.
hooke_library(hooke_scene_file
  SOURCES
    scene/csv_cells.cc
    scene/csv_table.cc
    scene/json_text.cc
    scene/message_reader.cc
    scene/message_writer.cc
    scene/overrides.cc
    scene/scene_file.cc
    scene/source_map.cc
    scene/spelling.cc
    scene/text_file.cc
    scene/yaml_advice.cc
    scene/yaml_document.cc
    scene/yaml_node.cc
  PUBLIC hooke_base hooke_scene_proto
  PRIVATE yaml-cpp absl::cleanup)

# Results and samples as tables, CSV and JSON.
hooke_library(hooke_cli_output
  SOURCES cli/reports.cc cli/resources.cc cli/sample_formatter.cc cli/table.cc
  PUBLIC hooke_api_proto hooke_scene_file
  PRIVATE absl::time)

add_executable(hooke
  cli/command_line.cc
  cli/connection.cc
  cli/console.cc
  cli/job_commands.cc
  cli/main.cc
  cli/private_server.cc
  cli/scene_input.cc
  cli/session_commands.cc
  cli/signals.cc
  cli/simulation_commands.cc)
hooke_strict(hooke)
target_link_libraries(hooke PRIVATE hooke_cli_output CLI11::CLI11 gRPC::grpc++)
# Parsing a command line takes no time, and optimizing CLI11's templates takes a lot.
set_source_files_properties(cli/command_line.cc PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS "HOOKE_VERSION=\"${PROJECT_VERSION}\"")
