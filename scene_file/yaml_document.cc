#include "scene_file/yaml_document.h"

#include <libfyaml.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "scene_file/yaml_advice.h"
#include "scene_file/yaml_token.h"

namespace hooke::client {
namespace {

using Kind = YamlNode::Kind;

// Well under the 100 levels at which Protocol Buffers refuses a message.
constexpr size_t kMostNesting = 40;
// Aliases may add kAliasAllowance bytes, and kAliasGrowth for each byte of the file. A node counts
// as its text and kNodeBytes.
constexpr size_t kAliasAllowance = size_t{16} << 20;
constexpr size_t kAliasGrowth = 16;
constexpr size_t kNodeBytes = 16;

absl::Status TooDeep(const TextFile& file, size_t offset) {
  return file.ErrorAt(
      offset, absl::StrCat("lists and mappings nest past the limit of ", kMostNesting, " levels"));
}

// The parser holds back all that a bracket encloses, since a `:` may follow it. So brackets that
// are far past the limit, even if some are in quotes, are refused before it has stored them.
absl::Status CheckBrackets(const TextFile& file) {
  size_t depth = 0;
  size_t passed_limit = 0;
  for (size_t at = 0; at < file.text.size(); ++at) {
    const char c = file.text[at];
    if ((c == '[' || c == '{') && ++depth == kMostNesting) passed_limit = at;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if (depth > 1000 * kMostNesting) return TooDeep(file, passed_limit);
  }
  return absl::OkStatus();
}

// Links the parser's events into a tree.
class TreeBuilder {
 public:
  TreeBuilder(const TextFile& file, std::deque<YamlNode>& nodes) : file_(file), nodes_(nodes) {}

  size_t parsed() const { return parsed_; }

  std::optional<size_t> OpenBracket() const {
    const auto found = std::find_if(open_.rbegin(), open_.rend(), std::mem_fn(&Subtree::bracketed));
    return found == open_.rend() ? std::nullopt : std::optional<size_t>(found->node->begin);
  }

  absl::Status Take(fy_event& event) {
    fy_token* token = fy_event_get_token(&event);
    switch (event.type) {
      case FYET_SCALAR:
        HOOKE_RETURN_IF_ERROR(TakeProperties(event));
        return token == nullptr ? TakeOmitted() : TakeScalar(token, event.scalar.tag != nullptr);
      case FYET_ALIAS:
        return TakeAlias(token);
      case FYET_SEQUENCE_START:
      case FYET_MAPPING_START:
        HOOKE_RETURN_IF_ERROR(TakeProperties(event));
        return Open(event.type == FYET_MAPPING_START ? Kind::kMapping : Kind::kSequence, token);
      case FYET_SEQUENCE_END:
      case FYET_MAPPING_END:
        Close(token);
        return absl::OkStatus();
      default:
        return absl::OkStatus();
    }
  }

 private:
  // A node, with its extent once aliases are expanded.
  struct Subtree {
    YamlNode* node = nullptr;
    std::string anchor;
    size_t bytes = 0;
    size_t height = 0;
    size_t children = 0;
    YamlNode* last = nullptr;
    bool bracketed = false;
  };

  absl::Status TakeProperties(fy_event& event) {
    fy_token* anchor = fy_event_get_anchor_token(&event);
    fy_token* tag = fy_event_get_tag_token(&event);
    anchor_ = TextOf(anchor);
    if (anchor != nullptr) {
      anchored_.erase(anchor_);
      parsed_ = EndOf(anchor);
    }
    if (tag == nullptr) return absl::OkStatus();
    parsed_ = std::max(parsed_, EndOf(tag));
    const std::string name = TextOf(tag);
    if (name == "!" || name.starts_with("tag:yaml.org,2002:")) return absl::OkStatus();
    const std::string typed = file_.text.substr(BeginOf(tag), EndOf(tag) - BeginOf(tag));
    return file_.ErrorAt(BeginOf(tag), absl::StrCat("YAML reads ", Quoted(typed),
                                                    " as a tag, and scenes have none"));
  }

  bool AwaitsKey() const {
    return !open_.empty() && open_.back().node->kind == Kind::kMapping &&
           open_.back().children % 2 == 0;
  }

  // A value that is left out stands just after its `:` or `-`.
  absl::Status TakeOmitted() {
    if (open_.empty()) return absl::OkStatus();  // An empty document, as after a final `---`.
    const size_t next = SkipBlanks(file_.text, parsed_);
    const char indicator = open_.back().node->kind == Kind::kMapping ? ':' : '-';
    if (file_.text[next] == indicator && !AwaitsKey()) parsed_ = next + 1;
    return AddLeaf({.begin = parsed_, .end = parsed_});
  }

  absl::Status TakeScalar(fy_token* token, bool tagged) {
    YamlNode node{.kind = Kind::kScalar,
                  .begin = BeginOf(token),
                  .end = EndOf(token),
                  .text = ValueOf(token, file_.text)};
    // A token spans just the content, without its quotes or the header of its block.
    const fy_scalar_style style = fy_token_scalar_style(token);
    if (style == FYSS_SINGLE_QUOTED || style == FYSS_DOUBLE_QUOTED) {
      --node.begin;
      ++node.end;
    } else if (style == FYSS_LITERAL || style == FYSS_FOLDED) {
      node.begin = SkipBlanks(file_.text, parsed_, " \t\n:-?");
      node.end = file_.text.find_last_not_of(" \t\n", node.end - 1) + 1;
    } else {
      HOOKE_RETURN_IF_ERROR(CheckPlainScalar(file_, node, OpenBracket().has_value()));
      const std::string& word = node.text;
      const bool null = word == "~" || word == "null" || word == "Null" || word == "NULL";
      if (null && !tagged && !AwaitsKey()) node.kind = Kind::kNull;
    }
    if (node.text.find('\0') != std::string::npos)
      return file_.ErrorAt(node.begin, "text in a scene cannot hold a NUL character");
    if (open_.empty() && node.kind == Kind::kNull) return absl::OkStatus();
    return AddLeaf(std::move(node));
  }

  absl::Status TakeAlias(fy_token* token) {
    const std::string name = TextOf(token);
    const uint32_t begin = BeginOf(token) - 1;
    const auto found = anchored_.find(name);
    if (found == anchored_.end()) {
      return file_.ErrorAt(begin, std::ranges::count(open_, name, &Subtree::anchor) > 0
                                      ? "this alias stands inside what it refers to"
                                      : absl::StrCat("YAML reads this as an alias, but no anchor ",
                                                     Quoted("&" + name), " comes before it"));
    }
    const Subtree& target = found->second;
    alias_bytes_ += target.bytes;
    const size_t allowed = kAliasAllowance + kAliasGrowth * file_.text.size();
    if (alias_bytes_ > allowed) {
      return file_.ErrorAt(
          begin, absl::StrCat("aliases expand past the limit of ", allowed >> 20, " MiB"));
    }
    if (open_.size() + target.height > kMostNesting) return TooDeep(file_, begin);
    YamlNode node = *target.node;
    node.alias = true;
    node.begin = begin;
    node.end = EndOf(token);
    node.next_sibling = nullptr;
    HOOKE_ASSIGN_OR_RETURN(const Subtree copy, Add(std::move(node)));
    Finish({.node = copy.node, .bytes = target.bytes, .height = target.height});
    return absl::OkStatus();
  }

  absl::Status Open(Kind kind, fy_token* token) {
    const uint32_t begin = BeginOf(token);
    if (open_.size() == kMostNesting) return TooDeep(file_, begin);
    const bool bracketed =
        EndOf(token) > begin && file_.text[begin] == (kind == Kind::kMapping ? '{' : '[');
    const bool flow = bracketed || OpenBracket().has_value();
    HOOKE_ASSIGN_OR_RETURN(Subtree opened, Add({.kind = kind, .flow = flow, .begin = begin}));
    opened.bracketed = bracketed;
    if (bracketed) parsed_ = begin + 1;
    open_.push_back(std::move(opened));
    return absl::OkStatus();
  }

  void Close(fy_token* token) {
    const Subtree done = std::move(open_.back());
    open_.pop_back();
    YamlNode& node = *done.node;
    node.end = done.bracketed ? EndOf(token) : parsed_;
    if (!done.bracketed && node.first_child != nullptr)
      node.begin = std::min(node.begin, node.first_child->begin);
    Finish(done);
  }

  absl::StatusOr<Subtree> Add(YamlNode node) {
    if (open_.empty() && !nodes_.empty()) {
      return file_.ErrorAt(node.begin,
                           "a second YAML document starts here, after `---` or by a change of "
                           "indentation; a file holds one scene");
    }
    YamlNode* added = &nodes_.emplace_back(std::move(node));
    if (!open_.empty()) {
      Subtree& parent = open_.back();
      (parent.last == nullptr ? parent.node->first_child : parent.last->next_sibling) = added;
      parent.last = added;
      ++parent.children;
    }
    return Subtree{added, std::exchange(anchor_, ""), kNodeBytes + added->text.size()};
  }

  absl::Status AddLeaf(YamlNode node) {
    HOOKE_ASSIGN_OR_RETURN(const Subtree leaf, Add(std::move(node)));
    Finish(leaf);
    return absl::OkStatus();
  }

  void Finish(const Subtree& done) {
    parsed_ = done.node->end;
    if (!done.anchor.empty()) anchored_.insert_or_assign(done.anchor, done);
    if (open_.empty()) return;
    open_.back().bytes += done.bytes;
    open_.back().height = std::max(open_.back().height, done.height + 1);
  }

  const TextFile& file_;
  std::deque<YamlNode>& nodes_;
  std::vector<Subtree> open_;
  std::unordered_map<std::string, Subtree> anchored_;
  std::string anchor_;   // Of the node that is added next.
  uint32_t parsed_ = 0;  // Where the last token that was taken ends.
  size_t alias_bytes_ = 0;
};

// Gives `builder` the events of `text`. Returns the parser's complaint, if it has one.
absl::StatusOr<std::optional<Complaint>> Feed(const std::string& text, TreeBuilder& builder) {
  fy_diag_cfg quiet{};
  quiet.output_fn = [](fy_diag*, void*, const char*, size_t) {};
  quiet.level = FYET_ERROR;
  quiet.module_mask = ~0U;
  const std::unique_ptr<fy_diag, void (*)(fy_diag*)> diagnostics(fy_diag_create(&quiet),
                                                                 fy_diag_destroy);
  fy_diag_set_collect_errors(diagnostics.get(), true);
  const fy_parse_cfg options{.flags = static_cast<fy_parse_cfg_flags>(
                                 FYPCF_QUIET | FYPCF_JSON_NONE | FYPCF_SLOPPY_FLOW_INDENTATION),
                             .diag = diagnostics.get()};
  const std::unique_ptr<fy_parser, void (*)(fy_parser*)> parser(fy_parser_create(&options),
                                                                fy_parser_destroy);
  if (parser == nullptr || fy_parser_set_string(parser.get(), text.data(), text.size()) != 0)
    return absl::ResourceExhaustedError("there is no memory for a YAML parser");
  bool ended = false;
  while (fy_event* event = fy_parser_parse(parser.get())) {
    const absl::Cleanup freer = [&] { fy_parser_event_free(parser.get(), event); };
    ended = event->type == FYET_STREAM_END;
    HOOKE_RETURN_IF_ERROR(builder.Take(*event));
  }
  if (ended) return std::nullopt;
  Complaint complaint{"unexpected text", builder.parsed(), builder.parsed()};
  void* iterator = nullptr;
  if (const fy_diag_error* error = fy_diag_errors_iterate(diagnostics.get(), &iterator)) {
    complaint.text = error->msg;
    if (fy_token_start_mark(error->fyt) != nullptr) {
      complaint.begin = std::min<size_t>(BeginOf(error->fyt), text.size());
      complaint.end = std::min<size_t>(EndOf(error->fyt), text.size());
    }
  }
  return complaint;
}

}  // namespace

absl::StatusOr<YamlDocument> YamlDocument::Parse(const TextFile& file) {
  HOOKE_RETURN_IF_ERROR(CheckBrackets(file));
  std::string text = WithoutIdleTabs(file.text);
  for (size_t bytes_parsed = 0;; bytes_parsed += text.size()) {
    YamlDocument document;
    TreeBuilder builder(file, document.nodes_);
    HOOKE_ASSIGN_OR_RETURN(const std::optional<Complaint> complaint, Feed(text, builder));
    if (!complaint) {
      if (document.nodes_.empty()) document.nodes_.emplace_back();
      return document;
    }
    constexpr size_t kMostBytesParsedAgain = size_t{4} << 20;
    if (bytes_parsed > kMostBytesParsedAgain || !BlankTouchingComment(*complaint, text))
      return SyntaxError(file, *complaint, builder.parsed(), builder.OpenBracket());
  }
}

}  // namespace hooke::client
