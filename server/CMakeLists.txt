find_package(CLI11 REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(ZLIB REQUIRED)
# Its CMake package would also look for an HTTP server and client.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)

# Each library links only those above it, and only the last one sees gRPC.

hooke_library(hooke_server_base
  SOURCES base/admission_control.cc
          base/authenticator.cc base/memory.cc base/metrics.cc base/tls.cc
          base/cpu_quota.cc base/errors.cc base/log.cc base/resources.cc base/sample_sender.cc
          base/fair_queue.cc base/parallel.cc base/scheduler.cc
          base/task.cc base/wait_list.cc base/host_port.cc
  PUBLIC hooke_base hooke_api_proto Threads::Threads
  PRIVATE hooke_json_text OpenSSL::Crypto ${PROMETHEUS_CORE} spdlog::spdlog)

hooke_library(hooke_server_store
  SOURCES store/database.cc store/request_log.cc store/session_store.cc
          store/job_queue.cc store/sqlite_job_queue.cc
          store/store_directory.cc store/migration/escaped_owner.cc store/migration/migrate.cc
          store/migration/scene_upgrade.cc
  PUBLIC hooke_server_base hooke_history_proto SQLiteCpp SQLite::SQLite3 ZLIB::ZLIB)

add_subdirectory(store/nats)

hooke_library(hooke_server_backend
  SOURCES backend.cc
          jobs/blocking_pool.cc jobs/job_handlers.cc jobs/job_system.cc jobs/job_workers.cc
          jobs/job_expiry.cc jobs/shard_workers.cc jobs/shared_sweep.cc
          scenes/scene_handlers.cc
          sessions/frame.cc sessions/frame_publisher.cc sessions/optimize_session.cc sessions/session.cc
          sessions/session_handlers.cc sessions/session_registry.cc
          sessions/recorded_simulation.cc sessions/replay.cc
          sessions/control.cc sessions/plant.cc sessions/session_control.cc
          sessions/session_play.cc sessions/watch.cc
          simulation/search.cc simulation/simulation_handlers.cc simulation/sweep.cc
  PUBLIC hooke_server_store hooke_server_nats hooke::core
  PRIVATE hooke_scene_file)
hooke_optimize_lightly(hooke_server_backend)
# GCC takes a coroutine in a unity build for one in a header.
target_compile_options(hooke_server_backend PRIVATE -Wno-subobject-linkage)

# gRPC serves its health service without a descriptor, which reflection needs to show it.
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto
  PATHS ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/grpc-proto REQUIRED)
block()
  set(HOOKE_PROTO_DIR "${GRPC_PROTO_DIR}")
  hooke_proto_library(hooke_health_proto PROTOS grpc/health/v1/health.proto)
endblock()

hooke_library(hooke_server_rpc
  SOURCES rpc/grpc_log.cc rpc/health_client.cc rpc/listen_address.cc rpc/rpc_server.cc
  PUBLIC hooke_server_backend
  PRIVATE hooke_health_proto hooke_service_proto gRPC::grpc++_reflection)
hooke_optimize_lightly(hooke_server_rpc)
hooke_use_precompiled(hooke_server_rpc hooke_headers_grpc)

add_subdirectory(http)

add_executable(hooke-server
  allocator.cc credentials.cc flags.cc main.cc monitor.cc private_server.cc startup.cc)
hooke_strict(hooke-server)
hooke_unity(hooke-server)
set_source_files_properties(allocator.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hooke_optimize_lightly(hooke-server)
hooke_do_not_optimize(flags.cc)
set_source_files_properties(flags.cc PROPERTIES
  COMPILE_DEFINITIONS "HOOKE_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(hooke-server
  PRIVATE absl::synchronization hooke_scene_file hooke_server_rpc hooke_server_gateway CLI11::CLI11)
