find_package(Protobuf REQUIRED)

set(HOOKE_PROTO_DIR "${PROJECT_SOURCE_DIR}/proto")
set(HOOKE_GENERATED_DIR "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${HOOKE_GENERATED_DIR}")

# hooke_proto_library(NAME PROTOS hooke/v1/a.proto ... [PUBLIC libs...])
function(hooke_proto_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "PROTOS;PUBLIC")
  set(sources)
  foreach(proto IN LISTS ARG_PROTOS)
    string(REGEX REPLACE "\\.proto$" "" stem "${HOOKE_GENERATED_DIR}/${proto}")
    add_custom_command(
      OUTPUT "${stem}.pb.cc" "${stem}.pb.h"
      COMMAND protobuf::protoc -I "${HOOKE_PROTO_DIR}" --cpp_out "${HOOKE_GENERATED_DIR}" "${proto}"
      DEPENDS "${HOOKE_PROTO_DIR}/${proto}"
      VERBATIM)
    list(APPEND sources "${stem}.pb.cc")
  endforeach()
  add_library(${name} STATIC ${sources})
  hooke_optimize_lightly(${name})
  target_include_directories(${name} SYSTEM PUBLIC "$<BUILD_INTERFACE:${HOOKE_GENERATED_DIR}>")
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf ${ARG_PUBLIC})
endfunction()
