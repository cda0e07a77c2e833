# Debian puts it in /usr/sbin, which is not on a user's path.
find_program(NATS_SERVER nats-server PATHS /usr/sbin /usr/local/sbin REQUIRED)

# These start real NATS servers, and real servers and workers of ours.
hooke_test(jobs_test
  SOURCES ../server/server_process.cc deployment.cc nats_cluster.cc
          fault_test.cc job_queue_test.cc job_service_test.cc nats_trouble_test.cc
          scale_out_test.cc
  LIBRARIES hooke_server_backend hooke_service_proto)
target_compile_definitions(jobs_test PRIVATE NATS_SERVER_PATH="${NATS_SERVER}"
  HOOKE_SERVER_PATH="$<TARGET_FILE:hooke-server>" HOOKE_CLIENT_PATH="$<TARGET_FILE:hooke>")
set_target_properties(jobs_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(jobs_test hooke hooke-server)
