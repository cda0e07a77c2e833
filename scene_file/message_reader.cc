#include "scene_file/message_reader.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "scene_file/spelling.h"

namespace hooke::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Kind = YamlNode::Kind;

struct Pair {
  const YamlNode* key;
  const YamlNode* value;
};

const FieldDescriptor* FindField(const Descriptor& type, const std::string& name) {
  const FieldDescriptor* field = type.FindFieldByName(name);
  return field != nullptr ? field : type.FindFieldByCamelcaseName(name);
}

// What was probably meant by a key that makes no sense as it stands, or "".
std::string TypingAdvice(const std::string& key) {
  if (key.find(':') != std::string::npos) return "; put a space after the colon";
  if (key.find('=') != std::string::npos) return "; write `NAME: VALUE`, with a colon";
  if (!key.empty() && absl::ascii_isdigit(key[0])) return "; decimals take a point, not a comma";
  return "";
}

std::string UnknownKeyAdvice(const Descriptor& type, const std::string& key) {
  if (std::string advice = TypingAdvice(key); !advice.empty()) return advice;
  std::vector<std::string> names;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (!field.is_repeated() && field.message_type() != nullptr &&
        FindField(*field.message_type(), key) != nullptr) {
      return "; it belongs under " + Quoted(field.name());
    }
    names.push_back(field.name());
  }
  const std::string suggestion = Suggestion(key, names);
  return suggestion.empty() ? "; the keys here are " + absl::StrJoin(names, ", ") : suggestion;
}

std::string Describe(const YamlNode& node) {
  if (node.kind == Kind::kSequence) return "a list";
  if (node.kind == Kind::kMapping) return "a `key: value` mapping";
  return Quoted(node.text) + (node.text.find(':') == std::string::npos ? "" : TypingAdvice(":"));
}

// A whole number in decimal, whatever zeros lead it. As in YAML and JSON, it may also be written
// as `0x1F` or `1e3`.
std::optional<int64_t> ParseWhole(const std::string& text) {
  constexpr double kLargestExact = 0x1p53;
  int64_t whole = 0;
  if (absl::SimpleAtoi(text, &whole)) return whole;
  if (absl::StrContains(absl::AsciiStrToLower(text), "0x"))
    return absl::SimpleHexAtoi(text, &whole) ? std::optional(whole) : std::nullopt;
  double real = 0;
  if (!absl::SimpleAtod(text, &real) || real != std::floor(real) || std::abs(real) >= kLargestExact)
    return std::nullopt;
  return static_cast<int64_t>(real);
}

// `text` as Protocol Buffers' text format spells a value of `field`; empty if it is none.
std::string InTextFormat(const std::string& text, const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL: {
      const std::string word = absl::AsciiStrToLower(text);
      bool value = word == "on";
      if (!value && word != "off" && !absl::SimpleAtob(word, &value)) return "";
      return value ? "true" : "false";
    }
    case FieldDescriptor::CPPTYPE_DOUBLE:
    case FieldDescriptor::CPPTYPE_FLOAT: {
      double value = 0;
      return absl::SimpleAtod(text, &value) ? ExactText(value) : "";
    }
    case FieldDescriptor::CPPTYPE_ENUM:
      return text;
    default: {
      const std::optional<int64_t> whole = ParseWhole(text);
      return whole ? absl::StrCat(*whole) : "";
    }
  }
}

// Sets a field that is not a string or a message, or adds to it. Returns whether `text` suits it.
bool ParseTyped(const std::string& text, const FieldDescriptor& field, Message& message) {
  struct Silence : google::protobuf::io::ErrorCollector {
    void AddError(int /*line*/, int /*column*/, const std::string& /*message*/) override {}
  } silence;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&silence);
  return parser.ParseFieldValueFromString(InTextFormat(text, field), &field, &message);
}

std::string Expected(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return "a single value";
    case FieldDescriptor::CPPTYPE_BOOL:
      return "`true` or `false`";
    case FieldDescriptor::CPPTYPE_DOUBLE:
    case FieldDescriptor::CPPTYPE_FLOAT:
      return "a number";
    case FieldDescriptor::CPPTYPE_ENUM:
      return "a value of " + field.enum_type()->name();
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return "`key: value` pairs";
    default:
      return "a whole number";
  }
}

// In each method, `entry` is the number in the source map of what is being read.
class MessageReader {
 public:
  MessageReader(const TextFile& file, SourceMap& map) : file_(file), map_(map) {}

  absl::Status ReadFields(const YamlNode& mapping, Message& message, int entry) {
    const Descriptor& type = *message.GetDescriptor();
    HOOKE_ASSIGN_OR_RETURN(const std::vector<Pair> pairs, PairsOf(mapping));
    std::vector<const FieldDescriptor*> seen;
    for (const auto& [key, value] : pairs) {
      const FieldDescriptor* field = FindField(type, key->text);
      if (field == nullptr) {
        return Error(*key, "unknown key " + Quoted(key->text) + UnknownKeyAdvice(type, key->text));
      }
      if (std::ranges::find(seen, field) != seen.end() || Has(message, *field)) {
        return Error(*key, Quoted(field->name()) + " is given twice");
      }
      seen.push_back(field);
      // An empty section is harmless, but a blank where one value belongs is an oversight.
      if (value->kind == Kind::kNull && value->text.empty() && !field->is_repeated() &&
          field->message_type() == nullptr) {
        return NoValue(*key);
      }
      HOOKE_RETURN_IF_ERROR(ReadField(*value, key, *field, message, entry));
    }
    return absl::OkStatus();
  }

 private:
  static bool Has(const Message& message, const FieldDescriptor& field) {
    return !field.is_repeated() && message.GetReflection()->HasField(message, &field);
  }

  absl::Status Error(const YamlNode& node, const std::string& cause) const {
    return file_.ErrorAt(node.begin, cause);
  }

  absl::Status NoValue(const YamlNode& key) const {
    return Error(key, Quoted(key.text) + " has no value" + TypingAdvice(key.text));
  }

  // The pairs of a mapping, followed by those that `<<` merges in and it does not override.
  absl::StatusOr<std::vector<Pair>> PairsOf(const YamlNode& mapping) const {
    std::vector<Pair> pairs;
    std::vector<const YamlNode*> merged;
    std::unordered_map<std::string_view, const YamlNode*> keys;
    for (const YamlNode* key = mapping.first_child; key != nullptr;
         key = key->next_sibling->next_sibling) {
      const YamlNode* value = key->next_sibling;
      if (key->kind != Kind::kScalar) return Error(*key, "expected a name before the colon");
      if (const auto [first, fresh] = keys.emplace(key->text, key); !fresh) {
        return Error(*key, absl::StrCat(Quoted(key->text), " is repeated; it first stands on line ",
                                        file_.LineOf(first->second->begin)));
      }
      if (key->text == "<<") {
        merged = value->kind == Kind::kSequence ? value->Children() : std::vector{value};
      } else {
        pairs.push_back({key, value});
      }
    }
    for (const YamlNode* base : merged) {
      if (base->kind != Kind::kMapping) return Error(*base, "`<<` merges only mappings");
      HOOKE_ASSIGN_OR_RETURN(const std::vector<Pair> inherited, PairsOf(*base));
      for (const Pair& pair : inherited) {
        if (keys.emplace(pair.key->text, pair.key).second) pairs.push_back(pair);
      }
    }
    return pairs;
  }

  absl::Status ReadField(const YamlNode& node, const YamlNode* key, const FieldDescriptor& field,
                         Message& message, int parent) {
    const int entry =
        map_.Add({.parent = parent, .field = &field.name(), .node = &node, .key = key});
    if (node.kind == Kind::kNull) return absl::OkStatus();
    if (!field.is_repeated()) return ReadValue(node, field, message, entry);
    if (node.kind != Kind::kSequence) return ReadItem(node, false, field, message, entry);
    for (const YamlNode* item : node.Children()) {
      HOOKE_RETURN_IF_ERROR(ReadItem(*item, true, field, message, entry));
    }
    return absl::OkStatus();
  }

  // Adds one element to a repeated field, or one for each key if `node` maps names to values.
  absl::Status ReadItem(const YamlNode& node, bool in_list, const FieldDescriptor& field,
                        Message& message, int list) {
    const auto add_entry = [&](const YamlNode& value, const YamlNode* key) {
      const int index = message.GetReflection()->FieldSize(message, &field);
      return map_.Add({.parent = list, .index = index, .node = &value, .key = key});
    };
    if (node.kind == Kind::kNull) return Error(node, "an item of this list is empty or null");
    const Spelling spelling = SpellingOf(field.message_type());
    if (node.kind == Kind::kMapping && spelling.key != nullptr) {
      HOOKE_ASSIGN_OR_RETURN(const std::vector<Pair> pairs, PairsOf(node));
      const auto is_name = [&](const Pair& pair) { return pair.key->text == spelling.key->name(); };
      if (!in_list || std::ranges::none_of(pairs, is_name)) {
        for (const Pair& pair : pairs) {
          const int entry = add_entry(*pair.value, pair.key);
          HOOKE_RETURN_IF_ERROR(ReadNamed(
              pair, field, *message.GetReflection()->AddMessage(&message, &field), entry));
        }
        return absl::OkStatus();
      }
    }
    return ReadValue(node, field, message, add_entry(node, nullptr));
  }

  absl::Status ReadNamed(const Pair& pair, const FieldDescriptor& field, Message& element,
                         int entry) {
    const Spelling spelling = SpellingOf(element.GetDescriptor());
    const bool empty = pair.value->kind == Kind::kNull;
    HOOKE_RETURN_IF_ERROR(ReadField(*pair.key, nullptr, *spelling.key, element, entry));
    if (spelling.value != nullptr) {
      return empty ? NoValue(*pair.key)
                   : ReadField(*pair.value, pair.key, *spelling.value, element, entry);
    }
    if (empty) return absl::OkStatus();
    if (pair.value->kind == Kind::kMapping) return ReadFields(*pair.value, element, entry);
    return Mismatch(*pair.value, pair.key->text, Expected(field));
  }

  // Sets a singular field, or adds to a repeated one.
  absl::Status ReadValue(const YamlNode& node, const FieldDescriptor& field, Message& message,
                         int entry) {
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    if (field.message_type() != nullptr) {
      Message& inner = field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                           : *reflection.MutableMessage(&message, &field);
      if (node.kind == Kind::kMapping) return ReadFields(node, inner, entry);
      const Spelling spelling = SpellingOf(field.message_type());
      const FieldDescriptor* target =
          node.kind == Kind::kScalar ? spelling.scalar : spelling.sequence;
      if (target != nullptr) return ReadField(node, nullptr, *target, inner, entry);
    } else if (node.kind == Kind::kScalar && field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      field.is_repeated() ? reflection.AddString(&message, &field, node.text)
                          : reflection.SetString(&message, &field, node.text);
      return absl::OkStatus();
    } else if (node.kind == Kind::kScalar && ParseTyped(node.text, field, message)) {
      return absl::OkStatus();
    }
    const YamlNode* key = map_[entry].key;
    return Mismatch(node, key != nullptr ? key->text : field.name(), Expected(field));
  }

  absl::Status Mismatch(const YamlNode& node, const std::string& name,
                        const std::string& expected) const {
    return Error(node, absl::StrCat("expected ", expected, " for ", Quoted(name), ", but found ",
                                    Describe(node)));
  }

  const TextFile& file_;
  SourceMap& map_;
};

}  // namespace

absl::StatusOr<Provenance> ReadMessage(const TextFile& file, Message& message) {
  HOOKE_ASSIGN_OR_RETURN(YamlDocument document, YamlDocument::Parse(file));
  const YamlNode& root = document.root();
  if (root.kind == Kind::kNull) return file.Error("the file is empty");
  if (root.kind != Kind::kMapping) {
    return file.ErrorAt(
        root.begin,
        "expected `key: value` pairs, such as `equations: ...`, but found " + Describe(root));
  }
  SourceMap map(root);
  HOOKE_RETURN_IF_ERROR(MessageReader(file, map).ReadFields(root, message, SourceMap::kRoot));
  return Provenance{std::move(document), std::move(map)};
}

}  // namespace hooke::client
