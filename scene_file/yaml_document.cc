#include "scene_file/yaml_document.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <optional>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "scene_file/json_text.h"
#include "scene_file/yaml_advice.h"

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

// Carries an error out through the parser, which has no other way to be stopped.
struct Refusal : std::exception {
  explicit Refusal(absl::Status why) : status(std::move(why)) {}
  absl::Status status;
};

// The parser refuses JSON's surrogate pairs. Each becomes YAML's own escape, padded to the same
// length with an escaped NUL, which OnScalar drops.
std::string WithoutSurrogatePairs(std::string text) {
  if (text[SkipBlanks(text, 0)] != '{') return text;
  for (size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (const auto character = SurrogatePair(std::string_view(text).substr(at))) {
      text.replace(at, kSurrogatePairLength, absl::StrFormat("\\U%08X\\0", *character));
    }
  }
  return text;
}

// Links the parser's events into a tree.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const TextFile& file, std::deque<YamlNode>& nodes) : file_(file), nodes_(nodes) {}

  std::optional<size_t> OpenBracket() const {
    if (open_.empty() || !open_.back().node->flow) return std::nullopt;
    return open_.back().node->begin;
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser answers a stray `,` with one empty document after another.
    if (mark.pos == document_begin_) Refuse(mark.pos, "not valid YAML: unexpected text");
    document_begin_ = mark.pos;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (open_.empty()) return;  // An empty document, as after a final `---`.
    const Subtree& parent = open_.back();
    const bool in_mapping = parent.node->kind == Kind::kMapping;
    const bool is_key = in_mapping && parent.children % 2 == 0;
    YamlNode node{.begin = AfterProperties(mark)};
    node.text = NullSpelling(node.begin, is_key);
    if (is_key && !node.text.empty()) node.kind = Kind::kScalar;
    if (in_mapping && !is_key && node.text.empty()) {
      // The mark of a value that was left out is that of whatever comes next.
      const size_t key_end = parent.last->End(file_.text);
      const size_t colon = SkipBlanks(file_.text, key_end, " \t");
      node.begin = file_.text[colon] == ':' ? colon + 1 : key_end;
    }
    Finish(Add(std::move(node), anchor));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    CheckTag(mark, tag);
    YamlNode node{.kind = Kind::kScalar, .begin = AfterProperties(mark), .text = value};
    std::erase(node.text, '\0');
    if (absl::Status status = CheckScalar(file_, node, OpenBracket().has_value()); !status.ok()) {
      throw Refusal(std::move(status));
    }
    Finish(Add(std::move(node), anchor));
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) Refuse(mark.pos, "this alias stands inside what it refers to");
    const Subtree& target = found->second;
    alias_bytes_ += target.bytes;
    const size_t allowed = kAliasAllowance + kAliasGrowth * file_.text.size();
    if (alias_bytes_ > allowed) {
      Refuse(mark.pos, absl::StrCat("aliases expand past the limit of ", allowed >> 20, " MiB"));
    }
    CheckNesting(mark, target.height);
    YamlNode node = *target.node;
    node.alias = true;
    node.begin = mark.pos;
    node.next_sibling = nullptr;
    Subtree copy = Add(std::move(node), YAML::NullAnchor);
    copy.bytes = target.bytes;
    copy.height = target.height;
    Finish(copy);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    Open(Kind::kSequence, mark, tag, anchor, style);
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    Open(Kind::kMapping, mark, tag, anchor, style);
  }
  void OnMapEnd() override { Close(); }

 private:
  // A node, with its extent once aliases are expanded.
  struct Subtree {
    YamlNode* node;
    YAML::anchor_t anchor;
    size_t bytes;
    size_t height = 0;
    size_t children = 0;
    YamlNode* last = nullptr;
  };

  [[noreturn]] void Refuse(size_t offset, const std::string& cause) const {
    throw Refusal(file_.ErrorAt(offset, cause));
  }

  void CheckTag(const YAML::Mark& mark, const std::string& tag) const {
    if (tag.size() <= 1 || tag.starts_with("tag:yaml.org,2002:")) return;
    Refuse(mark.pos, absl::StrCat("YAML reads ", Quoted(tag), " as a tag, and scenes have none"));
  }

  void CheckNesting(const YAML::Mark& mark, size_t levels) const {
    if (open_.size() + levels <= kMostNesting) return;
    Refuse(mark.pos,
           absl::StrCat("lists and mappings nest past the limit of ", kMostNesting, " levels"));
  }

  uint32_t AfterProperties(const YAML::Mark& mark) const {
    size_t at = std::min<size_t>(mark.pos, file_.text.size());
    while (file_.text[at] == '&' || file_.text[at] == '!') {
      at = SkipBlanks(file_.text, file_.text.find_first_of(" \t\n,[]{}", at));
    }
    return at;
  }

  // The word that the parser took for a null at `offset`; empty if there was none.
  std::string NullSpelling(size_t offset, bool is_key) const {
    const std::string_view rest = std::string_view(file_.text).substr(offset);
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\n,:]}"));
    if (word != "~" && word != "null" && word != "Null" && word != "NULL") return "";
    const bool colon = rest.substr(SkipBlanks(rest, word.size(), " \t")).starts_with(':');
    return is_key || !colon ? std::string(word) : "";
  }

  Subtree Add(YamlNode node, YAML::anchor_t anchor) {
    if (open_.empty() && !nodes_.empty()) {
      Refuse(node.begin,
             "a second YAML document starts here, after `---` or by a change of indentation; "
             "a file holds one scene");
    }
    YamlNode* added = &nodes_.emplace_back(std::move(node));
    if (!open_.empty()) {
      Subtree& parent = open_.back();
      (parent.last == nullptr ? parent.node->first_child : parent.last->next_sibling) = added;
      parent.last = added;
      ++parent.children;
    }
    return {.node = added, .anchor = anchor, .bytes = kNodeBytes + added->text.size()};
  }

  void Finish(const Subtree& done) {
    if (done.anchor != YAML::NullAnchor) anchored_.insert_or_assign(done.anchor, done);
    if (open_.empty()) return;
    open_.back().bytes += done.bytes;
    open_.back().height = std::max(open_.back().height, done.height + 1);
  }

  void Open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    CheckTag(mark, tag);
    CheckNesting(mark, 1);
    const bool flow = style == YAML::EmitterStyle::Flow;
    open_.push_back(Add({.kind = kind, .flow = flow, .begin = AfterProperties(mark)}, anchor));
  }

  void Close() {
    const Subtree done = open_.back();
    open_.pop_back();
    Finish(done);
  }

  const TextFile& file_;
  std::deque<YamlNode>& nodes_;
  std::vector<Subtree> open_;
  std::unordered_map<YAML::anchor_t, Subtree> anchored_;
  size_t alias_bytes_ = 0;
  int document_begin_ = -1;
};

}  // namespace

absl::StatusOr<YamlDocument> YamlDocument::Parse(const TextFile& file) {
  YamlDocument document;
  TreeBuilder builder(file, document.nodes_);
  try {
    std::istringstream stream(WithoutSurrogatePairs(file.text));
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const YAML::Exception& error) {
    const size_t offset = error.mark.is_null() ? file.text.size() : error.mark.pos;
    const size_t parsed = document.nodes_.empty() ? 0 : document.nodes_.back().begin;
    return SyntaxError(file, offset, error.msg, parsed, builder.OpenBracket());
  }
  if (document.nodes_.empty()) document.nodes_.emplace_back();
  return document;
}

}  // namespace hooke::client
