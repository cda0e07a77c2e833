find_package(CLI11 REQUIRED)
find_package(gRPC CONFIG REQUIRED)

add_subdirectory(web)

# Results and samples as tables, CSV and JSON.
hooke_library(hooke_cli_output
  SOURCES cli/reports.cc cli/resources.cc cli/sample_formatter.cc cli/table.cc
  PUBLIC hooke_api_proto hooke_scene_file
  PRIVATE absl::time)

# Samples and results as SVG charts and as frames for ParaView.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
hooke_library(hooke_picture
  SOURCES
    picture/chart.cc picture/figure.cc picture/motion_panel.cc picture/result_plots.cc
    picture/run_plot.cc picture/scale.cc picture/vtk_frames.cc
  PUBLIC hooke_api_proto hooke_scene_file
  PRIVATE Eigen3::Eigen absl::flat_hash_map)
hooke_optimize_lightly(hooke_picture)

hooke_proto_library(hooke_pipe_proto PROTOS hooke/pipe/v1/scene_pipe.proto PUBLIC hooke_scene_proto)

add_executable(hooke
  cli/browser.cc
  cli/command_line.cc
  cli/connection.cc
  cli/console.cc
  cli/credentials.cc
  cli/grid.cc
  cli/job_commands.cc
  cli/main.cc
  cli/optimum_files.cc
  cli/pictures.cc
  cli/private_server.cc
  cli/scene_input.cc
  cli/scene_pipe.cc
  cli/session_commands.cc
  cli/signals.cc
  cli/simulation_commands.cc
  cli/sweep_command.cc
  cli/view_command.cc)
hooke_strict(hooke)
hooke_unity(hooke)
hooke_optimize_lightly(hooke)
hooke_use_precompiled(hooke hooke_headers_grpc)
target_link_libraries(hooke PRIVATE hooke_cli_output hooke_picture hooke_pipe_proto CLI11::CLI11 gRPC::grpc++)
hooke_do_not_optimize(cli/command_line.cc)
set_source_files_properties(cli/command_line.cc PROPERTIES
  COMPILE_DEFINITIONS "HOOKE_VERSION=\"${PROJECT_VERSION}\"")

add_subdirectory(python)
