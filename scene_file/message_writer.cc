#include "scene_file/message_writer.h"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "scene_file/json_text.h"
#include "scene_file/message_reader.h"
#include "scene_file/spelling.h"

namespace hooke::client {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Fields = std::vector<const FieldDescriptor*>;

Fields SetFields(const Message& message) {
  Fields fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

// A field of a message, or one element of it.
struct Slot {
  const Message& message;
  const FieldDescriptor& field;
  int index = -1;

  bool IsList() const { return field.is_repeated() && index < 0; }
  int Size() const { return message.GetReflection()->FieldSize(message, &field); }
  Slot At(int i) const { return {message, field, i}; }
  bool IsSet() const {
    if (field.is_repeated()) return Size() > 0;
    return message.GetReflection()->HasField(message, &field);
  }
  const Message& Inner() const {
    return index < 0 ? message.GetReflection()->GetMessage(message, &field)
                     : message.GetReflection()->GetRepeatedMessage(message, &field, index);
  }
  std::string Text() const {
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      return index < 0 ? message.GetReflection()->GetString(message, &field)
                       : message.GetReflection()->GetRepeatedString(message, &field, index);
    }
    std::string text;
    google::protobuf::TextFormat::PrintFieldValueToString(message, &field, index, &text);
    return text;
  }
};

// Whether the elements of a field are written as `name: value`.
bool IsNamed(const Slot& slot) {
  const Spelling spelling = SpellingOf(slot.field.message_type());
  return spelling.key != nullptr && spelling.value != nullptr;
}

// Spells values on one line, in their short forms.
class Speller {
 public:
  explicit Speller(bool json) : json_(json) {}

  std::string Value(const Slot& slot) const {
    if (slot.IsList()) return List(slot);
    if (slot.field.message_type() == nullptr) {
      return slot.field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL || IsJsonNumber(slot.Text())
                 ? slot.Text()
                 : Word(slot.Text());
    }
    const Message& inner = slot.Inner();
    const Spelling spelling = SpellingOf(inner.GetDescriptor());
    const Fields fields = SetFields(inner);
    if (fields.empty() && spelling.sequence != nullptr) return "[]";
    if (fields == Fields{spelling.scalar} || fields == Fields{spelling.sequence}) {
      return Value({inner, *fields[0]});
    }
    return "{" + Pairs(inner, fields, ", ") + "}";
  }

  std::string Pairs(const Message& message, const Fields& fields,
                    const std::string& separator) const {
    return absl::StrJoin(fields, separator, [&](std::string* out, const FieldDescriptor* field) {
      absl::StrAppend(out, Word(field->name()), ": ", Value({message, *field}));
    });
  }

  std::string Word(const std::string& text) const {
    const bool plain = !json_ && !text.empty() && absl::AsciiStrToLower(text) != "null" &&
                       std::ranges::all_of(text, [](unsigned char c) {
                         return absl::ascii_isalnum(c) || c == '_';
                       });
    return plain ? text : JsonString(text);
  }

  std::string Named(const Slot& element) const {
    const Spelling spelling = SpellingOf(element.field.message_type());
    const std::string key = Word(Slot{element.Inner(), *spelling.key}.Text());
    constexpr size_t kLongestImplicitKey = 1024;  // In YAML. A longer one must be announced.
    return absl::StrCat(key.size() < kLongestImplicitKey ? "" : "? ", key, ": ",
                        Value({element.Inner(), *spelling.value}));
  }

 private:
  std::string List(const Slot& slot) const {
    const bool named = IsNamed(slot);
    std::string items;
    for (int i = 0; i < slot.Size(); ++i) {
      absl::StrAppend(&items, i > 0 ? ", " : "", named ? Named(slot.At(i)) : Value(slot.At(i)));
    }
    return named ? "{" + items + "}" : "[" + items + "]";
  }

  bool json_;
};

bool Same(const Slot& a, const Slot& b) {
  if (a.IsList()) {
    bool same = a.Size() == b.Size();
    for (int i = 0; same && i < a.Size(); ++i) same = Same(a.At(i), b.At(i));
    return same;
  }
  if (a.IsSet() != b.IsSet()) return false;
  if (a.field.message_type() == nullptr) return a.Text() == b.Text();
  return a.Inner().SerializeAsString() == b.Inner().SerializeAsString();
}

// Collects the smallest edits that turn the text of one message into that of another.
class Editor {
 public:
  Editor(const std::string& source, const SourceMap& map, const Speller& speller)
      : source_(source), map_(map), speller_(speller) {}

  // Returns false, having done nothing, if the message has to be replaced whole.
  bool EditFields(const Message& old, const Message& wanted, int entry) {
    const std::vector<int> children = map_.Children(entry);
    const YamlNode& node = *map_[entry].node;
    std::vector<std::pair<const FieldDescriptor*, int>> changed;
    Fields added;
    for (int i = 0; i < old.GetDescriptor()->field_count(); ++i) {
      const FieldDescriptor* field = old.GetDescriptor()->field(i);
      if (Same({old, *field}, {wanted, *field})) continue;
      const auto child = std::ranges::find(children, &field->name(),
                                           [&](int number) { return map_[number].field; });
      if (child == children.end()) {
        added.push_back(field);
      } else {
        changed.emplace_back(field, *child);
      }
    }
    if (!added.empty() && (node.kind != YamlNode::Kind::kMapping || node.first_child == nullptr)) {
      return false;
    }
    // In this order, what an inner mapping gains comes before what the one around it gains.
    for (const auto& [field, child] : changed) Edit({old, *field}, {wanted, *field}, child);
    for (const FieldDescriptor* field : added) AddPair(speller_.Pairs(wanted, {field}, ""), node);
    return true;
  }

  // Nothing if two edits overlap, as those of a value that is merged in twice do.
  std::optional<std::string> Apply() {
    std::ranges::stable_sort(edits_, {}, &Replacement::begin);
    std::string text;
    size_t copied = 0;
    for (const Replacement& edit : edits_) {
      if (edit.begin < copied) return std::nullopt;
      text.append(source_, copied, edit.begin - copied).append(edit.text);
      copied = edit.end;
    }
    return text.append(source_, copied);
  }

 private:
  struct Replacement {
    size_t begin;
    size_t end;
    std::string text;
  };

  void Edit(const Slot& old, const Slot& wanted, int entry) {
    const YamlNode& node = *map_[entry].node;
    // An element written as `name: *alias` has the alias for its node, yet is more than that.
    const bool named = wanted.index >= 0 && map_[entry].key != nullptr;
    if ((!node.alias || named) && wanted.IsSet()) {
      const bool grows = wanted.IsList() && wanted.Size() > old.Size() && IsNamed(wanted) &&
                         node.kind == YamlNode::Kind::kMapping && node.first_child != nullptr;
      if (grows || (wanted.IsList() && old.Size() == wanted.Size())) {
        for (const int child : map_.Children(entry)) {
          const int i = map_[child].index;
          if (!Same(old.At(i), wanted.At(i))) Edit(old.At(i), wanted.At(i), child);
        }
        for (int i = old.Size(); i < wanted.Size(); ++i)
          AddPair(speller_.Named(wanted.At(i)), node);
        return;
      }
      if (!wanted.IsList() && wanted.field.message_type() != nullptr &&
          EditFields(old.Inner(), wanted.Inner(), entry)) {
        return;
      }
    }
    Replace(node, wanted);
  }

  void Replace(const YamlNode& node, const Slot& wanted) {
    std::string text = wanted.IsSet() ? speller_.Value(wanted) : "null";
    // A block list may be level with its key, and a blank value touches its colon.
    if (!node.flow && !node.alias && node.kind == YamlNode::Kind::kSequence) text.insert(0, "  ");
    if (node.kind == YamlNode::Kind::kNull && node.text.empty()) text.insert(0, " ");
    edits_.push_back({node.begin, node.end, std::move(text)});
  }

  void AddPair(const std::string& pair, const YamlNode& mapping) {
    size_t at = mapping.Children().back()->end;
    std::string separator = ", ";
    if (!mapping.flow) {
      const size_t first = mapping.first_child->begin;
      const size_t indent = first - (std::string_view(source_).substr(0, first).rfind('\n') + 1);
      separator = "\n" + std::string(indent, ' ');
      at = std::min(source_.find('\n', at), source_.size());
    }
    edits_.push_back({at, at, separator + pair});
  }

  const std::string& source_;
  const SourceMap& map_;
  const Speller& speller_;
  std::vector<Replacement> edits_;
};

bool ReadsAs(const TextFile& file, const Message& wanted) {
  const std::unique_ptr<Message> read(wanted.New());
  return ReadMessage(file, *read).ok() && read->SerializeAsString() == wanted.SerializeAsString();
}

}  // namespace

absl::StatusOr<Rewritten> RewriteMessage(const TextFile& original, const Message& wanted) {
  const std::unique_ptr<Message> old(wanted.New());
  HOOKE_ASSIGN_OR_RETURN(const Provenance provenance, ReadMessage(original, *old));
  const bool json = provenance.document.root().flow;
  const Speller speller(json);
  TextFile file{.name = original.name, .crlf = original.crlf};

  Editor editor(original.text, provenance.map, speller);
  if (editor.EditFields(*old, wanted, SourceMap::kRoot)) {
    file.text = editor.Apply().value_or("");
    if (ReadsAs(file, wanted)) return Rewritten{std::move(file), true};
  }
  file.text = json ? "{" + speller.Pairs(wanted, SetFields(wanted), ",\n ") + "}\n"
                   : speller.Pairs(wanted, SetFields(wanted), "\n") + "\n";
  if (ReadsAs(file, wanted)) return Rewritten{std::move(file), false};
  return absl::InternalError("the changed scene cannot be spelled as a file");
}

}  // namespace hooke::client
