// Writes the JSON Schema of a scene file, as message_reader.cc reads one.
// Usage: hooke_scene_schema DESCRIPTORS OUTPUT, where protoc made DESCRIPTORS with the comments in
// it.

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scene_file/json_text.h"
#include "scene_file/spelling.h"

namespace hooke::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// To an editor's YAML parser, an expression such as `2` or `on` is no string.
constexpr char kScalarTypes[] = R"("string", "number", "boolean")";

template <typename Described>
std::string Description(const Described& described) {
  google::protobuf::SourceLocation location;
  described.GetSourceLocation(&location);
  std::ranges::replace(location.leading_comments, '\n', ' ');
  absl::RemoveExtraAsciiWhitespace(&location.leading_comments);
  return R"("description": )" + JsonString(location.leading_comments);
}

// Its methods return the members of a JSON object, without the braces.
class SchemaWriter {
 public:
  std::string Document(const Descriptor& root) {
    const std::string top = OfMessage(root);
    std::vector<std::string> definitions;
    // Each definition may ask for more.
    while (definitions.size() < wanted_.size()) {
      const Descriptor& type = *wanted_[definitions.size()];
      definitions.push_back(absl::StrCat(JsonString(type.name()), ": {", OfMessage(type), "}"));
    }
    return absl::StrCat(R"("$schema": "http://json-schema.org/draft-07/schema#", )",
                        R"("title": "hooke scene", )", top, ",\n\"definitions\": {\n",
                        absl::StrJoin(definitions, ",\n"), "}");
  }

 private:
  std::string OfMessage(const Descriptor& type) {
    const Spelling spelling = SpellingOf(&type);
    std::vector<std::string> keys;
    // Protocol Buffers' own spellings are accepted, but an editor should not offer them.
    std::vector<std::string> patterns = {R"("^<<$": {})"};
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      const std::string schema = absl::StrCat(": {", Description(field), ", ", OfField(field), "}");
      if (field.name() == "source_text") {
        patterns.push_back(absl::StrCat("\"^source_text$\"", schema));
      } else {
        keys.push_back(absl::StrCat("\n  ", JsonString(field.name()), schema));
      }
      if (field.camelcase_name() != field.name()) {
        patterns.push_back(absl::StrCat("\"^", field.camelcase_name(), "$\"", schema));
      }
    }
    std::string types = R"("object", "null")";
    std::string items;
    if (spelling.scalar != nullptr) absl::StrAppend(&types, ", ", kScalarTypes);
    if (spelling.sequence != nullptr) {
      types += R"(, "array")";
      items = absl::StrCat(R"(, "items": {)", OfValue(*spelling.sequence), "}");
    }
    return absl::StrCat(Description(type), R"(, "type": [)", types, "]", items,
                        R"(, "additionalProperties": false, "patternProperties": {)",
                        absl::StrJoin(patterns, ", "), R"(}, "properties": {)",
                        absl::StrJoin(keys, ","), "}");
  }

  std::string OfField(const FieldDescriptor& field) {
    // Beside `$ref`, this draft of JSON Schema ignores other members, such as the description.
    std::string item = absl::StrCat(R"("allOf": [{)", OfValue(field), "}]");
    if (!field.is_repeated()) return field.message_type() != nullptr ? item : OfValue(field);
    std::string alone = item;
    if (const Spelling spelling = SpellingOf(field.message_type()); spelling.key != nullptr) {
      const std::string by_name =
          absl::StrCat(R"("additionalProperties": {)",
                       spelling.value != nullptr ? OfField(*spelling.value) : item, "}");
      alone = Choice(R"("type": "object")", by_name, item);
      item = Choice(absl::StrCat(R"("required": [)", JsonString(spelling.key->name()), "]"), item,
                    by_name);
    }
    return Choice(R"("type": "array")", absl::StrCat(R"("items": {)", item, "}"), alone);
  }

  // Of a singular field, or of one element of a repeated one.
  std::string OfValue(const FieldDescriptor& field) {
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        if (std::ranges::find(wanted_, field.message_type()) == wanted_.end()) {
          wanted_.push_back(field.message_type());
        }
        return absl::StrCat(R"("$ref": "#/definitions/)", field.message_type()->name(), "\"");
      case FieldDescriptor::CPPTYPE_STRING:
      case FieldDescriptor::CPPTYPE_ENUM:
        return absl::StrCat(R"("type": [)", kScalarTypes, R"(, "null"])");
      case FieldDescriptor::CPPTYPE_BOOL:
        return R"("enum": [true, false, "yes", "no", "on", "off", 1, 0, null])";
      case FieldDescriptor::CPPTYPE_DOUBLE:
      case FieldDescriptor::CPPTYPE_FLOAT:
        return R"("type": ["number", "string", "null"])";
      default:
        return R"("type": ["integer", "string", "null"], "pattern": "^-?[0-9]+$")";
    }
  }

  static std::string Choice(const std::string& test, const std::string& yes,
                            const std::string& no) {
    return absl::StrCat(R"("if": {)", test, R"(}, "then": {)", yes, R"(}, "else": {)", no, "}");
  }

  std::vector<const Descriptor*> wanted_;
};

bool WriteSchema(const char* descriptors, const char* output) {
  std::ifstream in(descriptors, std::ios::binary);
  google::protobuf::FileDescriptorSet files;
  if (!files.ParseFromIstream(&in)) return false;
  google::protobuf::DescriptorPool pool;
  for (const google::protobuf::FileDescriptorProto& file : files.file()) pool.BuildFile(file);
  const Descriptor* scene = pool.FindMessageTypeByName("hooke.v1.Scene");
  if (scene == nullptr) return false;
  std::ofstream out(output);
  return static_cast<bool>(out << "{" << SchemaWriter().Document(*scene) << "}\n" << std::flush);
}

}  // namespace
}  // namespace hooke::client

int main(int argc, char** argv) {
  if (argc == 3 && hooke::client::WriteSchema(argv[1], argv[2])) return 0;
  std::cerr << "hooke_scene_schema: cannot read the scene's descriptors, or write its schema\n";
  return 1;
}
