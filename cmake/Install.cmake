# What `cmake --install` and CPack deliver. The component `programs` is all that it takes to run
# hooke, and `core` is the CMake package hooke::core.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS hooke hooke-server COMPONENT programs)

# hooke-server looks for the page and the examples in ../share/hooke, from its own folder.
install(DIRECTORY "${PROJECT_BINARY_DIR}/share/hooke" DESTINATION share COMPONENT programs
  PATTERN examples EXCLUDE)
install(DIRECTORY examples DESTINATION share/hooke COMPONENT programs)
install(DIRECTORY proto/hooke/v1 DESTINATION share/hooke/proto/hooke COMPONENT programs)
install(DIRECTORY docs DESTINATION share/doc/hooke COMPONENT manual)
install(FILES README.md DESTINATION share/doc/hooke COMPONENT manual)
install(FILES client/completion/hooke.bash RENAME hooke
  DESTINATION share/bash-completion/completions COMPONENT completion)
install(FILES client/completion/_hooke DESTINATION share/zsh/vendor-completions COMPONENT completion)
install(FILES client/completion/hooke.fish
  DESTINATION share/fish/vendor_completions.d COMPONENT completion)

# Adds `target`, and every library of ours that it links, to the list `found`.
function(hooke_collect_libraries target)
  list(APPEND found ${target})
  get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  string(REGEX MATCHALL "hooke_[a-z0-9_]+" links "${links}")
  foreach(link IN LISTS links)
    if(TARGET ${link} AND NOT link IN_LIST found)
      hooke_collect_libraries(${link})
    endif()
  endforeach()
  set(found ${found} PARENT_SCOPE)
endfunction()

block()
  hooke_collect_libraries(hooke_core)
  set_target_properties(hooke_core PROPERTIES EXPORT_NAME core)
  set(headers "${CMAKE_INSTALL_INCLUDEDIR}/hooke")
  set(package "${CMAKE_INSTALL_LIBDIR}/cmake/hooke")
  install(TARGETS ${found} EXPORT hooke COMPONENT core INCLUDES DESTINATION "${headers}")
  install(EXPORT hooke NAMESPACE hooke:: FILE hooke-targets.cmake
    DESTINATION "${package}" COMPONENT core)
  install(DIRECTORY core DESTINATION "${headers}" COMPONENT core FILES_MATCHING PATTERN "*.h")
  foreach(library IN LISTS found)
    get_property(sources TARGET ${library} PROPERTY SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.pb\\.cc$")
    list(TRANSFORM sources REPLACE "\\.cc$" ".h")
    foreach(header IN LISTS sources)
      file(RELATIVE_PATH name "${HOOKE_GENERATED_DIR}" "${header}")
      cmake_path(GET name PARENT_PATH folder)
      install(FILES "${header}" DESTINATION "${headers}/${folder}" COMPONENT core)
    endforeach()
  endforeach()

  # The libraries are static, so whoever links them needs every package that core/ looks for.
  file(READ core/CMakeLists.txt text)
  string(REGEX MATCHALL "find_package\\([^)]*\\)" HOOKE_DEPENDENCIES "${text}")
  list(TRANSFORM HOOKE_DEPENDENCIES REPLACE "^find_package" "find_dependency")
  list(TRANSFORM HOOKE_DEPENDENCIES REPLACE " REQUIRED" "")
  list(JOIN HOOKE_DEPENDENCIES "\n" HOOKE_DEPENDENCIES)
  configure_file(cmake/hooke-config.cmake.in hooke-config.cmake @ONLY)
  write_basic_package_version_file(hooke-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES "${PROJECT_BINARY_DIR}/hooke-config.cmake"
                "${PROJECT_BINARY_DIR}/hooke-config-version.cmake"
    DESTINATION "${package}" COMPONENT core)
endblock()

# Everything that is installed.
add_custom_target(hooke_installed)
add_dependencies(hooke_installed hooke_python hooke_schema)
if(TARGET hooke_web)
  add_dependencies(hooke_installed hooke_web)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The hooke project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "simulates and optimizes the physical models that you type")
set(CPACK_PACKAGE_DESCRIPTION
  "A server that compiles equations, springs, hair and rigid bodies to machine code,
with its command line, its viewer, examples, and the C++ library hooke::core.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-grpcio, python3-numpy, python3-protobuf")
# Only those who link hooke::core need these.
file(STRINGS deploy/packages/build.txt CPACK_DEBIAN_PACKAGE_SUGGESTS REGEX "-dev$")
list(JOIN CPACK_DEBIAN_PACKAGE_SUGGESTS ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
include(CPack)
