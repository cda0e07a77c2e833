#include "server/sessions/watch.h"

namespace hooke::server {
namespace {

// Whether a watcher that has seen `sent` should get the row of `frame`. A playing session that was
// changed where it stood is about to move on, and its frames keep to advancing.
bool HasNewRow(const Frame& sent, const Frame& frame) {
  return frame.sequence != sent.sequence && (frame.session.time() != sent.session.time() ||
                                             frame.session.state() != v1::SESSION_STATE_PLAYING);
}

bool HasNewState(const Frame& told, const Frame& frame) {
  return frame.session.state() != told.session.state() ||
         frame.session.speed() != told.session.speed() ||
         frame.warnings->size() != told.warnings->size();
}

}  // namespace

Task<> Watch(Routine& routine, Session& session,
             const google::protobuf::RepeatedPtrField<std::string>& columns,
             Stream<v1::WatchSessionResponse>& stream) {
  const WaitList::Member watching(session.watchers(), routine);
  HOOKE_CO_ASSIGN_OR_RETURN(SharedFrame sent, co_await session.Newest(routine));
  HOOKE_CO_ASSIGN_OR_RETURN(FrameTable table, FrameTable::Select(*sent, columns));
  v1::WatchSessionResponse response;
  *response.mutable_session() = sent->session;
  HOOKE_CO_RETURN_IF_ERROR(co_await SendSamples(routine, stream, table.Add(*sent), response));

  SharedFrame told = sent;  // The last whose state was sent, with or without its row.
  while (true) {
    HOOKE_CO_ASSIGN_OR_RETURN(const SharedFrame frame, co_await session.Newest(routine));
    const bool new_row = HasNewRow(*sent, *frame);
    if ((!new_row && !HasNewState(*told, *frame)) || stream.busy()) {
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
      continue;
    }
    *response.mutable_session() = frame->session;
    response.mutable_warnings()->Add(frame->warnings->begin() + std::ssize(*told->warnings),
                                     frame->warnings->end());
    told = frame;
    if (!new_row) {
      HOOKE_CO_RETURN_IF_ERROR(co_await stream.Send(routine, response));
      continue;
    }
    response.set_missed(frame->sequence - sent->sequence - 1);
    response.set_revised(frame->revision != sent->revision);
    sent = frame;
    HOOKE_CO_RETURN_IF_ERROR(co_await SendSamples(routine, stream, table.Add(*frame), response));
  }
}

}  // namespace hooke::server
