# Lays out build/python, from which the package can be imported: links to its sources and to the
# programs, and its messages. setup.py does the like for a wheel.

set(package "${PROJECT_BINARY_DIR}/python/hooke")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/hooke" hooke/*.py hooke/py.typed)
foreach(source IN LISTS sources)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/hooke/${source}" "${package}/${source}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/bin" SYMBOLIC)

file(GLOB protos CONFIGURE_DEPENDS
  "${HOOKE_PROTO_DIR}/hooke/v1/*.proto" "${HOOKE_PROTO_DIR}/hooke/pipe/v1/*.proto")
add_custom_command(
  OUTPUT "${package}/v1/scene_pb2.py"
  COMMAND protobuf::protoc -I "${HOOKE_PROTO_DIR}" --python_out "${package}/.."
          --pyi_out "${package}/.." ${protos}
  DEPENDS ${protos}
  VERBATIM)
add_custom_target(hooke_python_messages DEPENDS "${package}/v1/scene_pb2.py")
add_custom_target(hooke_python ALL)
add_dependencies(hooke_python hooke_python_messages hooke hooke-server)

# Debian's Python finds it here when the prefix is /usr.
set(installed lib/python3/dist-packages)
install(DIRECTORY hooke DESTINATION "${installed}" COMPONENT python PATTERN __pycache__ EXCLUDE)
install(DIRECTORY "${package}/v1" "${package}/pipe" DESTINATION "${installed}/hooke"
  COMPONENT python PATTERN __pycache__ EXCLUDE)
