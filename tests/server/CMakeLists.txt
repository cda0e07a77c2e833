hooke_test(server_unit_test
  SOURCES base_test.cc listener_test.cc scheduler_test.cc store_test.cc
  LIBRARIES hooke_server_listener hooke_server_store)

hooke_test(session_test
  SOURCES session_races_test.cc session_registry_test.cc
  LIBRARIES hooke_server_backend)
set_target_properties(session_test PROPERTIES UNITY_BUILD ON)

# These start the real program, and talk to it over gRPC.
hooke_test(server_test
  SOURCES server_process.cc process_test.cc
          control_test.cc session_service_test.cc simulation_service_test.cc
  LIBRARIES hooke_server_backend hooke_service_proto)
target_compile_definitions(server_test PRIVATE
  HOOKE_SERVER_PATH="$<TARGET_FILE:hooke-server>" HOOKE_CLIENT_PATH="$<TARGET_FILE:hooke>")
add_dependencies(server_test hooke hooke-server)
