hooke_test(client_test
  SOURCES
    csv_table_test.cc
    message_reader_test.cc
    output_test.cc
    scene_file_test.cc
    text_file_test.cc
  LIBRARIES hooke_cli_output)
