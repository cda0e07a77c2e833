find_package(GnuTLS REQUIRED)
find_library(MICROHTTPD microhttpd REQUIRED)

hooke_library(hooke_server_listener
  SOURCES listener.cc
  PUBLIC hooke_base
  PRIVATE ${MICROHTTPD} GnuTLS::GnuTLS absl::cleanup)
