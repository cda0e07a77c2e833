find_package(gRPC CONFIG REQUIRED)

set(services simulation_service session_service job_service scene_service)

# The requests and responses, with no gRPC in them.
list(TRANSFORM services REPLACE "(.+)" "hooke/v1/\\1.proto" OUTPUT_VARIABLE service_protos)
hooke_proto_library(hooke_api_proto
  PROTOS hooke/v1/errors.proto hooke/v1/samples.proto ${service_protos}
  PUBLIC hooke_scene_proto)

# The stubs and service bases, in hooke/v1/*_service.grpc.pb.h.
add_library(hooke_service_proto STATIC)
foreach(service IN LISTS services)
  set(stem "${HOOKE_GENERATED_DIR}/hooke/v1/${service}")
  add_custom_command(
    OUTPUT "${stem}.grpc.pb.cc" "${stem}.grpc.pb.h"
    COMMAND protobuf::protoc -I "${HOOKE_PROTO_DIR}" --grpc_out "${HOOKE_GENERATED_DIR}"
            "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" "hooke/v1/${service}.proto"
    DEPENDS "${HOOKE_PROTO_DIR}/hooke/v1/${service}.proto"
    VERBATIM)
  target_sources(hooke_service_proto PRIVATE "${stem}.grpc.pb.cc")
endforeach()
target_link_libraries(hooke_service_proto PUBLIC hooke_api_proto gRPC::grpc++)
# This is all glue and gRPC's headers: read them once, and spend little time optimizing.
set_target_properties(hooke_service_proto PROPERTIES UNITY_BUILD ON)
hooke_optimize_lightly(hooke_service_proto)
hooke_use_precompiled(hooke_service_proto hooke_headers_grpc)

# A session's stored history, which holds messages of the API.
hooke_proto_library(hooke_history_proto PROTOS hooke/store/v1/history.proto PUBLIC hooke_api_proto)

# What the NATS queue holds.
hooke_proto_library(hooke_queue_proto PROTOS hooke/store/v1/queue.proto PUBLIC hooke_api_proto)
