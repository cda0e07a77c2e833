#pragma once

namespace hooke::peers {

// Serves hooke's own methods and messages with no work behind them, on gRPC's callback API, until
// it is killed. Like hooke-server, it tells standard error where it is listening.
//
// ControlSession answers each request. WatchSession sends frames as fast as they are taken, or 60 a
// second if the name is "paced". Run sends chunks of 1 MiB as fast as they are taken.
int ServeBareGrpc();

}  // namespace hooke::peers
