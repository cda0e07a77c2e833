# hooke-server finds the page and the examples in ../share/hooke, from its own folder.
set(shared "${PROJECT_BINARY_DIR}/share/hooke")
file(MAKE_DIRECTORY "${shared}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/examples" "${shared}/examples" SYMBOLIC)

find_program(NPM npm)
if(NOT NPM)
  message(WARNING "npm is missing, so the viewer's page is not built")
  return()
endif()

set(web "${CMAKE_CURRENT_SOURCE_DIR}")
file(GLOB protos CONFIGURE_DEPENDS "${HOOKE_PROTO_DIR}/hooke/v1/*.proto")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)

add_custom_command(
  OUTPUT "${web}/node_modules/.package-lock.json"
  COMMAND "${NPM}" ci --prefer-offline --loglevel=error
  DEPENDS package-lock.json
  WORKING_DIRECTORY "${web}"
  VERBATIM)
add_custom_command(
  OUTPUT "${web}/gen/hooke/v1/scene_pb.ts"
  COMMAND protobuf::protoc -I "${HOOKE_PROTO_DIR}" --es_out "${web}/gen" --es_opt target=ts
          "--plugin=${web}/node_modules/.bin/protoc-gen-es" ${protos}
  DEPENDS "${web}/node_modules/.package-lock.json" ${protos}
  VERBATIM)
file(MAKE_DIRECTORY "${web}/gen")
add_custom_command(
  OUTPUT "${shared}/web/index.html"
  COMMAND node_modules/.bin/vite build --outDir "${shared}/web" --emptyOutDir --logLevel warn
  DEPENDS "${web}/gen/hooke/v1/scene_pb.ts" index.html vite.config.ts ${sources}
  WORKING_DIRECTORY "${web}"
  VERBATIM)

# The packages and the API's types, which the linters need too.
add_custom_target(hooke_web_types DEPENDS "${web}/gen/hooke/v1/scene_pb.ts")
add_custom_target(hooke_web ALL DEPENDS "${shared}/web/index.html")
add_dependencies(hooke_web hooke_web_types)
