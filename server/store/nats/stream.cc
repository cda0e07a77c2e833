#include "server/store/nats/stream.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"

namespace hooke::server {
namespace {

// A stream's description. A change to the subjects or to queue.proto needs a new one.
constexpr std::string_view kQueueFormat = "hooke queue, format 3";
// That of 0.1.0 and 0.2.0, whose messages are read as they are. Declaring such a stream gives it
// the new description, which keeps those releases from starting on it.
constexpr std::string_view kEarlierQueueFormat = "hooke queue, format 1";

constexpr int kClusterReplicas = 3;
constexpr size_t kLargestInlineBlob = 16 << 10;
constexpr size_t kPartBytes = NatsConnection::kLargestMessage;
constexpr size_t kAppendsInFlight = 128;
// What NATS stores with each message, besides its subject.
constexpr size_t kRecordBytes = 30;

const google::protobuf::Value& FieldOf(const google::protobuf::Value& object, const char* key) {
  const auto& fields = object.struct_value().fields();
  const auto found = fields.find(key);
  return found == fields.end() ? google::protobuf::Value::default_instance() : found->second;
}

// One request to JetStream's API, for what libnats does not offer. The answer may hold an `error`.
absl::StatusOr<google::protobuf::Value> CallApi(NatsConnection& connection,
                                                const std::string& method,
                                                const std::string& request) {
  natsMsg* raw = nullptr;
  HOOKE_RETURN_IF_ERROR(NatsStatus(
      natsConnection_RequestString(&raw, connection.raw().get(), ("$JS.API." + method).c_str(),
                                   request.c_str(), NatsConnection::kAnswerTime.count())));
  const NatsOwned<natsMsg> message(raw, natsMsg_Destroy);
  google::protobuf::Value answer;
  if (natsMsg_GetDataLength(raw) == 0 ||
      !google::protobuf::util::JsonStringToMessage(natsMsg_GetData(raw), &answer).ok()) {
    return NatsStatus(NATS_PROTOCOL_ERROR);
  }
  return answer;
}

absl::Status ApiError(const google::protobuf::Value& answer) {
  return absl::UnavailableError("the server cannot use its queue: NATS says: " +
                                FieldOf(FieldOf(answer, "error"), "description").string_value());
}

}  // namespace

NatsStream::NatsStream(NatsAccount& account, const std::string& name, Keeps keeps)
    : account_(account),
      connection_(account.connection()),
      name_("hooke-" + name),
      prefix_("hooke." + name + "."),
      keeps_(keeps) {
  account.AddStream(name_);
}

absl::Status NatsStream::Create() {
  const std::string subjects = prefix_ + ">";
  const char* subject_list = subjects.c_str();
  jsStreamConfig config;
  jsStreamConfig_Init(&config);
  config.Name = name_.c_str();
  config.Description = kQueueFormat.data();
  config.Subjects = &subject_list;
  config.SubjectsLen = 1;
  config.Storage = js_FileStorage;
  if (keeps_ == Keeps::kNewestOfASubject) config.MaxMsgsPerSubject = 1;
  if (keeps_ == Keeps::kAllForADay) {
    config.MaxAge = std::chrono::nanoseconds(std::chrono::hours(24)).count();
  }
  if (keeps_ == Keeps::kUntilAcknowledged) config.Retention = js_WorkQueuePolicy;
  max_age_ = std::chrono::nanoseconds(config.MaxAge);
  natsStatus status = NATS_OK;
  jsErrCode code{};
  for (const int replicas : {kClusterReplicas, 1}) {
    config.Replicas = replicas;
    status = js_AddStream(nullptr, connection_.jetstream().get(), &config, nullptr, &code);
    if (code != JSStreamReplicasNotSupportedErr) break;
  }
  // Nodes that have not joined yet count as a lack of room, which passes.
  if (code == JSInsufficientResourcesErr) {
    return absl::UnavailableError("a NATS cluster needs three JetStream nodes with free storage");
  }
  return StreamStatus(status, code);
}

absl::Status NatsStream::Declare() {
  absl::Status refusal;
  HOOKE_RETURN_IF_ERROR(connection_.Retry([&] {
    jsStreamInfo* raw = nullptr;
    jsErrCode code{};
    const natsStatus status =
        js_GetStreamInfo(&raw, connection_.jetstream().get(), name_.c_str(), nullptr, &code);
    const NatsOwned<jsStreamInfo> info(raw, jsStreamInfo_Destroy);
    if (code == JSStreamNotFoundErr) return Create();
    if (status == NATS_NO_RESPONDERS || code == JSNotEnabledErr ||
        code == JSNotEnabledForAccountErr) {
      return absl::UnavailableError("NATS has no JetStream; start it with `nats-server -js`");
    }
    if (status != NATS_OK) return StreamStatus(status, code);
    max_age_ = std::chrono::nanoseconds(info->Config->MaxAge);
    const char* format = info->Config->Description;
    if (format != nullptr && format == kEarlierQueueFormat) {
      jsStreamConfig config = *info->Config;
      config.Description = kQueueFormat.data();
      const natsStatus updated =
          js_UpdateStream(nullptr, connection_.jetstream().get(), &config, nullptr, &code);
      return StreamStatus(updated, code);
    }
    if (format == nullptr || format != kQueueFormat) {
      refusal = absl::UnavailableError(
          absl::StrCat("the stream ", name_, " belongs to a newer release or another program"));
    }
    return absl::OkStatus();
  }));
  return refusal;
}

absl::StatusOr<uint64_t> NatsStream::Append(const std::string& subject, std::string_view data) {
  account_.CountWrite(kRecordBytes + prefix_.size() + subject.size() + data.size());
  uint64_t sequence = 0;
  HOOKE_RETURN_IF_ERROR(connection_.Retry([&] {
    jsPubAck* raw = nullptr;
    jsErrCode code{};
    const natsStatus status =
        js_Publish(&raw, connection_.jetstream().get(), (prefix_ + subject).c_str(), data.data(),
                   static_cast<int>(data.size()), nullptr, &code);
    const NatsOwned<jsPubAck> receipt(raw, jsPubAck_Destroy);
    if (status == NATS_OK) sequence = receipt->Sequence;
    return StreamStatus(status, code);
  }));
  return sequence;
}

bool NatsStream::TryToAppend(const Entry* begin, const Entry* end) {
  NatsInbox receipts(connection_);
  std::for_each(begin, end, [&](const Entry& entry) {
    account_.CountWrite(kRecordBytes + prefix_.size() + entry.subject.size() + entry.data.size());
    connection_.Publish(prefix_ + entry.subject, entry.data, receipts.subject());
  });
  return std::all_of(begin, end, [&](const Entry&) {
    const auto receipt = receipts.Receive(NatsConnection::kAnswerTime);
    return receipt.ok() && receipt->data.starts_with(R"({"stream":)");  // Or else {"error":
  });
}

absl::Status NatsStream::AppendAll(const std::vector<Entry>& entries) {
  for (size_t first = 0; first < entries.size(); first += kAppendsInFlight) {
    const size_t end = std::min(first + kAppendsInFlight, entries.size());
    if (TryToAppend(entries.data() + first, entries.data() + end)) continue;
    for (size_t i = first; i < end; ++i) {
      HOOKE_RETURN_IF_ERROR(Append(entries[i].subject, entries[i].data).status());
    }
  }
  return absl::OkStatus();
}

absl::Status NatsStream::Sync() {
  // The leader acknowledges a message once it has applied all those before it.
  HOOKE_ASSIGN_OR_RETURN(const uint64_t sequence, Append("sync", ""));
  return keeps_ == Keeps::kNewestOfASubject ? absl::OkStatus() : Remove(sequence);
}

absl::StatusOr<std::optional<NatsStream::Entry>> NatsStream::Read(
    const std::function<natsStatus(natsMsg**, jsErrCode*)>& get) {
  std::optional<Entry> entry;
  HOOKE_RETURN_IF_ERROR(connection_.Retry([&] {
    natsMsg* raw = nullptr;
    jsErrCode code{};
    const natsStatus status = get(&raw, &code);
    const NatsOwned<natsMsg> message(raw, natsMsg_Destroy);
    if (code == JSNoMessageFoundErr) return absl::OkStatus();
    if (status == NATS_OK) {
      entry = {.subject = std::string(natsMsg_GetSubject(raw)).substr(prefix_.size()),
               .sequence = natsMsg_GetSequence(raw)};
      if (const int size = natsMsg_GetDataLength(raw))
        entry->data.assign(natsMsg_GetData(raw), size);
    }
    return StreamStatus(status, code);
  }));
  return entry;
}

absl::StatusOr<std::optional<NatsStream::Entry>> NatsStream::At(uint64_t sequence) {
  return Read([&](natsMsg** message, jsErrCode* code) {
    return js_GetMsg(message, connection_.jetstream().get(), name_.c_str(), sequence, nullptr,
                     code);
  });
}

absl::StatusOr<std::optional<NatsStream::Entry>> NatsStream::Last(const std::string& subject) {
  return Read([&](natsMsg** message, jsErrCode* code) {
    return js_GetLastMsg(message, connection_.jetstream().get(), name_.c_str(),
                         (prefix_ + subject).c_str(), nullptr, code);
  });
}

absl::StatusOr<std::optional<NatsStream::Entry>> NatsStream::LastForSure(
    const std::string& subject) {
  HOOKE_ASSIGN_OR_RETURN(std::optional<Entry> entry, Last(subject));
  if (entry) return entry;
  // A stream that is full must still be readable.
  if (absl::Status synced = Sync(); absl::IsUnavailable(synced)) return synced;
  return Last(subject);
}

// libnats offers this read only from any replica, which may lag without bound.
absl::StatusOr<std::optional<NatsStream::Entry>> NatsStream::Next(const std::string& pattern,
                                                                  uint64_t sequence) {
  const std::string request =
      absl::StrFormat(R"({"seq":%d,"next_by_subj":"%s%s"})", sequence + 1, prefix_, pattern);
  std::optional<Entry> entry;
  HOOKE_RETURN_IF_ERROR(connection_.Retry([&] {
    HOOKE_ASSIGN_OR_RETURN(const auto answer,
                           CallApi(connection_, "STREAM.MSG.GET." + name_, request));
    const auto& error = FieldOf(answer, "error");
    if (FieldOf(error, "err_code").number_value() == double{JSNoMessageFoundErr}) {
      return absl::OkStatus();
    }
    const auto& found = FieldOf(answer, "message");
    if (!found.has_struct_value()) return ApiError(answer);
    entry = {.subject = FieldOf(found, "subject").string_value().substr(prefix_.size()),
             .sequence = static_cast<uint64_t>(FieldOf(found, "seq").number_value())};
    const bool decoded = absl::Base64Unescape(FieldOf(found, "data").string_value(), &entry->data);
    return NatsStatus(decoded ? NATS_OK : NATS_PROTOCOL_ERROR);
  }));
  return entry;
}

absl::StatusOr<int64_t> NatsStream::CountSubjects(const std::string& pattern) {
  // A page past the last one lists no subject, and still has their total.
  const std::string request = absl::StrFormat(R"({"subjects_filter":"%s%s","offset":%d})", prefix_,
                                              pattern, std::numeric_limits<int32_t>::max());
  HOOKE_ASSIGN_OR_RETURN(const auto answer, CallApi(connection_, "STREAM.INFO." + name_, request));
  if (!FieldOf(answer, "state").has_struct_value()) return ApiError(answer);
  return static_cast<int64_t>(FieldOf(answer, "total").number_value());
}

absl::Status NatsStream::Remove(uint64_t sequence) {
  return connection_.Retry([&] {
    jsErrCode code{};
    const natsStatus status =
        js_EraseMsg(connection_.jetstream().get(), name_.c_str(), sequence, nullptr, &code);
    const bool gone = code == JSSequenceNotFoundErr || code == JSStreamMsgDeleteFailed;
    return gone ? absl::OkStatus() : StreamStatus(status, code);
  });
}

absl::Status NatsStream::RemoveLast(const std::string& subject) {
  HOOKE_ASSIGN_OR_RETURN(const std::optional<Entry> entry, Last(subject));
  return entry ? Remove(entry->sequence) : absl::OkStatus();
}

absl::Status NatsStream::RemoveAll(const std::string& pattern) {
  for (uint64_t sequence = 0;;) {
    HOOKE_ASSIGN_OR_RETURN(const std::optional<Entry> entry, Next(pattern, sequence));
    if (!entry) return absl::OkStatus();
    sequence = entry->sequence;
    HOOKE_RETURN_IF_ERROR(Remove(sequence));
  }
}

absl::StatusOr<store::v1::Blob> NatsStream::WriteBlob(const std::string& group, std::string bytes) {
  HOOKE_RETURN_IF_ERROR(account_.CheckRoom(bytes.size(), NatsAccount::Threshold::kResults));
  store::v1::Blob blob;
  if (bytes.size() <= kLargestInlineBlob) {
    blob.set_content(std::move(bytes));
    return blob;
  }
  for (size_t start = 0; start < bytes.size(); start += kPartBytes) {
    HOOKE_ASSIGN_OR_RETURN(const uint64_t part,
                           Append(absl::StrCat("part.", group, ".", UniqueToken()),
                                  std::string_view(bytes).substr(start, kPartBytes)));
    blob.add_parts(part);
  }
  return blob;
}

absl::StatusOr<std::string> NatsStream::ReadBlob(const store::v1::Blob& blob) {
  std::string bytes = blob.content();
  for (const uint64_t sequence : blob.parts()) {
    HOOKE_ASSIGN_OR_RETURN(std::optional<Entry> part, At(sequence));
    if (!part) {
      HOOKE_RETURN_IF_ERROR(Sync());
      HOOKE_ASSIGN_OR_RETURN(part, At(sequence));
    }
    if (!part) return absl::DataLossError("the queue is damaged: part of a message is missing");
    bytes += part->data;
  }
  return bytes;
}

absl::Status NatsStream::RemoveBlob(const store::v1::Blob& blob) {
  for (const uint64_t sequence : blob.parts()) HOOKE_RETURN_IF_ERROR(Remove(sequence));
  return absl::OkStatus();
}

}  // namespace hooke::server
