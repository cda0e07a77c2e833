# Plain data, with no gRPC in it: all that the solver needs.
hooke_proto_library(hooke_scene_proto
  PROTOS hooke/v1/spelling.proto hooke/v1/scene.proto hooke/v1/results.proto)
hooke_proto_library(hooke_checkpoint_proto PROTOS hooke/store/v1/checkpoint.proto)
include(Services.cmake)
