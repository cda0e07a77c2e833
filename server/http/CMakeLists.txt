find_package(GnuTLS REQUIRED)
find_library(MICROHTTPD microhttpd REQUIRED)

hooke_library(hooke_server_listener
  SOURCES listener.cc
  PUBLIC hooke_base
  PRIVATE hooke_server_base ${MICROHTTPD} GnuTLS::GnuTLS absl::cleanup)

hooke_library(hooke_server_gateway
  SOURCES gateway.cc grpc_web.cc origin.cc
  PUBLIC hooke_server_listener
  PRIVATE hooke_server_base absl::time gRPC::grpc++)
hooke_optimize_lightly(hooke_server_gateway)
hooke_use_precompiled(hooke_server_gateway hooke_headers_grpc)
