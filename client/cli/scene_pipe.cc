#include "client/cli/scene_pipe.h"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "google/protobuf/io/coded_stream.h"
#include "hooke/pipe/v1/scene_pipe.pb.h"
#include "scene_file/overrides.h"
#include "scene_file/scene_file.h"

namespace hooke::client {
namespace {

namespace pipe = ::hooke::pipe::v1;

absl::StatusOr<SceneFile> ReadRequested(const pipe::Request& request, pipe::Reply& reply) {
  HOOKE_ASSIGN_OR_RETURN(TextFile text, request.path().empty()
                                            ? DecodeText(request.name(), request.text())
                                            : ReadTextFile(request.path()));
  text.name = request.name();
  if (!request.path().empty()) {
    reply.set_text(text.crlf ? absl::StrReplaceAll(text.text, {{"\n", "\r\n"}}) : text.text);
  }
  HOOKE_ASSIGN_OR_RETURN(SceneFile file, SceneFile::Parse(std::move(text), request.folder()));
  for (const v1::Parameter& setting : request.settings()) {
    const std::string origin = absl::StrCat("set['", setting.name(), "']");
    const absl::StatusOr<std::string> path = ApplySetting(setting, file.scene());
    if (!path.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(origin, ": ", path.status().message()));
    }
    file.Attribute(*path, origin);
  }
  for (const v1::Assignment& change : request.fields()) {
    const std::pair<std::string, std::string> path = absl::StrSplit(change.name(), '.');
    HOOKE_RETURN_IF_ERROR(ReplaceField(path.first, path.second, change.value(), file.scene()));
    file.Attribute(change.name(), absl::StrCat(path.second, "=", change.value()));
  }
  return file;
}

absl::Status Answer(const pipe::Request& request, pipe::Reply& reply) {
  HOOKE_ASSIGN_OR_RETURN(SceneFile file, ReadRequested(request, reply));
  if (request.has_fault()) {
    const pipe::Fault& fault = request.fault();
    return file.Blame({fault.field(), fault.has_offset() ? fault.offset() : -1}, fault.cause());
  }
  if (!request.has_save()) {
    reply.mutable_scene()->Swap(&file.scene());
    for (const std::string& warning : file.Warnings()) reply.add_warnings(warning);
    return absl::OkStatus();
  }
  HOOKE_RETURN_IF_ERROR(ApplyOptimum(request.save().optimum(), file.scene()));
  HOOKE_ASSIGN_OR_RETURN(const bool kept_layout, file.Save(request.save().path()));
  reply.set_layout_lost(!kept_layout);
  return absl::OkStatus();
}

}  // namespace

int ServeScenePipe() {
  std::array<uint8_t, 4> prefix{};
  while (std::fread(prefix.data(), prefix.size(), 1, stdin) == 1) {
    uint32_t length = 0;
    google::protobuf::io::CodedInputStream::ReadLittleEndian32FromArray(prefix.data(), &length);
    std::string bytes(length, '\0');
    pipe::Request request;
    if (std::fread(bytes.data(), 1, length, stdin) != length || !request.ParseFromString(bytes)) {
      return 1;
    }
    pipe::Reply reply;
    const absl::Status status = Answer(request, reply);
    reply.set_error(std::string(status.message()));
    reply.set_write_failed(absl::IsAborted(status));
    google::protobuf::io::CodedOutputStream::WriteLittleEndian32ToArray(reply.ByteSizeLong(),
                                                                        prefix.data());
    bytes.assign(prefix.begin(), prefix.end());
    if (!reply.AppendToString(&bytes) || !WriteAll(STDOUT_FILENO, bytes)) return 1;
  }
  return 0;
}

}  // namespace hooke::client
