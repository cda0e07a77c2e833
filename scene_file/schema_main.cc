// Writes the JSON Schema of a scene file, as message_reader.cc reads one.
// Usage: hooke_scene_schema DESCRIPTORS OUTPUT, where protoc made DESCRIPTORS with the comments in
// it.

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "scene_file/spelling.h"

namespace hooke::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Json = nlohmann::ordered_json;

template <typename Described>
std::string Description(const Described& described) {
  google::protobuf::SourceLocation location;
  described.GetSourceLocation(&location);
  std::ranges::replace(location.leading_comments, '\n', ' ');
  absl::RemoveExtraAsciiWhitespace(&location.leading_comments);
  return location.leading_comments;
}

// To an editor's YAML parser, an expression such as `2` or `on` is no string.
Json ScalarTypes() { return {"string", "number", "boolean", "null"}; }

Json Choice(const Json& test, const Json& yes, const Json& no) {
  return {{"if", test}, {"then", yes}, {"else", no}};
}

class SchemaWriter {
 public:
  Json Document(const Descriptor& root) {
    Json document = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                     {"title", "hooke scene"}};
    document.update(OfMessage(root));
    Json& definitions = document["definitions"];
    // Each definition may ask for more.
    while (definitions.size() < wanted_.size()) {
      const Descriptor& type = *wanted_[definitions.size()];
      definitions[type.name()] = OfMessage(type);
    }
    return document;
  }

 private:
  Json OfMessage(const Descriptor& type) {
    const Spelling spelling = SpellingOf(&type);
    Json schema = {{"description", Description(type)},
                   {"type", spelling.scalar != nullptr ? ScalarTypes() : Json::array({"null"})},
                   {"additionalProperties", false},
                   {"patternProperties", {{"^<<$", Json::object()}}}};
    schema["type"].push_back("object");
    if (spelling.sequence != nullptr) {
      schema["type"].push_back("array");
      schema["items"] = OfValue(*spelling.sequence);
    }
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      Json key = OfField(field);
      key["description"] = Description(field);
      // Protocol Buffers' own spellings are accepted, but an editor should not offer them.
      if (field.name() == "source_text") {
        schema["patternProperties"]["^source_text$"] = key;
      } else {
        schema["properties"][field.name()] = key;
      }
      if (field.camelcase_name() != field.name())
        schema["patternProperties"]["^" + field.camelcase_name() + "$"] = key;
    }
    return schema;
  }

  Json OfField(const FieldDescriptor& field) {
    // Beside `$ref`, this draft of JSON Schema ignores other members, such as the description.
    Json item = {{"allOf", Json::array({OfValue(field)})}};
    if (!field.is_repeated()) return field.message_type() != nullptr ? item : OfValue(field);
    Json alone = item;
    if (const Spelling spelling = SpellingOf(field.message_type()); spelling.key != nullptr) {
      const Json by_name = {
          {"additionalProperties", spelling.value != nullptr ? OfField(*spelling.value) : item}};
      alone = Choice({{"type", "object"}}, by_name, item);
      item = Choice({{"required", Json::array({spelling.key->name()})}}, item, by_name);
    }
    return Choice({{"type", "array"}}, {{"items", item}}, alone);
  }

  // Of a singular field, or of one element of a repeated one.
  Json OfValue(const FieldDescriptor& field) {
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        if (std::ranges::find(wanted_, field.message_type()) == wanted_.end()) {
          wanted_.push_back(field.message_type());
        }
        return {{"$ref", "#/definitions/" + field.message_type()->name()}};
      case FieldDescriptor::CPPTYPE_STRING:
      case FieldDescriptor::CPPTYPE_ENUM:
        return {{"type", ScalarTypes()}};
      case FieldDescriptor::CPPTYPE_BOOL:
        return {{"enum", {true, false, "yes", "no", "on", "off", 1, 0, nullptr}}};
      case FieldDescriptor::CPPTYPE_DOUBLE:
      case FieldDescriptor::CPPTYPE_FLOAT:
        return {{"type", {"number", "string", "null"}}};
      default:
        return {{"type", {"integer", "string", "null"}}, {"pattern", "^-?[0-9]+$"}};
    }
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
  return static_cast<bool>(out << SchemaWriter().Document(*scene).dump(1) << "\n" << std::flush);
}

}  // namespace
}  // namespace hooke::client

int main(int argc, char** argv) {
  if (argc == 3 && hooke::client::WriteSchema(argv[1], argv[2])) return 0;
  std::cerr << "hooke_scene_schema: cannot read the scene's descriptors, or write its schema\n";
  return 1;
}
