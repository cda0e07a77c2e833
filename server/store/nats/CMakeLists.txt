find_package(PkgConfig REQUIRED)
pkg_check_modules(NATS REQUIRED IMPORTED_TARGET libnats)

hooke_library(hooke_server_nats
  SOURCES account.cc batches.cc census.cc connection.cc job_records.cc nats_job_queue.cc
          nats_shard_queue.cc stream.cc tickets.cc
  PUBLIC hooke_server_store
  PRIVATE hooke_queue_proto PkgConfig::NATS)
# Its time goes to the network.
hooke_optimize_lightly(hooke_server_nats)
