find_package(nlohmann_json 3.11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(FYAML REQUIRED IMPORTED_TARGET libfyaml)
# Only the detection of encodings is needed from this large library, so it is linked statically.
find_library(ICU_I18N libicui18n.a REQUIRED)
# This one is not: its archive would have the loader copy 30 MB of ICU's data at every start.
find_library(ICU_COMMON icuuc REQUIRED)

hooke_library(hooke_json_text SOURCES json_text.cc PRIVATE hooke_base nlohmann_json::nlohmann_json)
hooke_optimize_lightly(hooke_json_text)

# Scene and data files to a hooke.v1.Scene, and back. It holds no gRPC and no solver.
hooke_library(hooke_scene_file
  SOURCES
    csv_cells.cc
    csv_numbers.cc
    csv_table.cc
    csv_totals.cc
    live_scene.cc
    message_reader.cc
    message_writer.cc
    overrides.cc
    scene_file.cc
    secret_file.cc
    source_map.cc
    spelling.cc
    text_file.cc
    yaml_advice.cc
    yaml_document.cc
    yaml_node.cc
    yaml_token.cc
  PUBLIC hooke_base hooke_json_text hooke_scene_proto
  PRIVATE PkgConfig::FYAML "${ICU_I18N}" "${ICU_COMMON}" absl::cleanup)

# The scene's JSON Schema, with the proto's comments in it.
add_executable(hooke_scene_schema schema_main.cc)
hooke_strict(hooke_scene_schema)
target_compile_options(hooke_scene_schema PRIVATE -O0)
target_link_libraries(hooke_scene_schema PRIVATE hooke_scene_file nlohmann_json::nlohmann_json)
set_target_properties(hooke_scene_schema PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
set(schema "${PROJECT_BINARY_DIR}/share/hooke/scene.schema.json")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/hooke")
add_custom_command(
  OUTPUT "${schema}"
  COMMAND protobuf::protoc -I "${HOOKE_PROTO_DIR}" --include_imports --include_source_info
          --descriptor_set_out scene.descriptors hooke/v1/scene.proto
  COMMAND hooke_scene_schema scene.descriptors "${schema}"
  DEPENDS hooke_scene_schema "${HOOKE_PROTO_DIR}/hooke/v1/scene.proto"
  VERBATIM)
add_custom_target(hooke_schema ALL DEPENDS "${schema}")
