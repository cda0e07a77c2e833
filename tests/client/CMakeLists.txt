hooke_test(client_test
  SOURCES
    csv_table_test.cc
    message_reader_test.cc
    output_test.cc
    scene_file_test.cc
    text_file_test.cc
  LIBRARIES hooke_cli_output)

# These run the real programs.
hooke_test(cli_test
  SOURCES
    examples_test.cc
    lifetime_test.cc
    operations_test.cc
    process.cc
    scene_commands_test.cc
    search_commands_test.cc
    server_commands_test.cc
  LIBRARIES absl::statusor absl::strings protobuf::libprotobuf)
target_compile_definitions(cli_test PRIVATE
  HOOKE_BIN_DIR="$<TARGET_FILE_DIR:hooke>"
  HOOKE_EXAMPLES_DIR="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(cli_test hooke hooke-server)

# Most of a test's compile time goes to the headers that they all include.
set_target_properties(client_test cli_test PROPERTIES UNITY_BUILD ON)

# The viewer in Chromium, against a real server. Node looks for packages in the folders above a
# file, so these tests lie beside the page.
add_test(NAME Viewer
  COMMAND node_modules/.bin/playwright test --output "${PROJECT_BINARY_DIR}/tests/viewer"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/client/web")
set_tests_properties(Viewer PROPERTIES
  ENVIRONMENT "HOOKE_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 900)
