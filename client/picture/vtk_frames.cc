#include "client/picture/vtk_frames.h"

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/picture/chart.h"
#include "core/base/text.h"
#include "scene_file/text_file.h"

namespace hooke::client {
namespace {

std::string VtkHeading(const char* type) {
  return absl::StrCat("<?xml version=\"1.0\"?>\n<VTKFile type=\"", type,
                      R"(" version="1.0" header_type="UInt64" byte_order=")",
                      std::endian::native == std::endian::little ? "LittleEndian" : "BigEndian",
                      "\">\n");
}

// The arrays of a file, which follow its XML as raw bytes, each after its length.
class AppendedArrays {
 public:
  // Returns the element that declares the array.
  template <typename T>
  std::string Add(const char* name, const char* type, int width, const std::vector<T>& values) {
    std::string element = absl::StrFormat(
        "<DataArray Name=\"%s\" type=\"%s\" NumberOfComponents=\"%d\" format=\"appended\" "
        "offset=\"%d\"/>\n",
        name, type, width, bytes_.size());
    const uint64_t length = values.size() * sizeof(T);
    bytes_.append(reinterpret_cast<const char*>(&length), sizeof length);
    if (length > 0) bytes_.append(reinterpret_cast<const char*>(values.data()), length);
    return element;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

std::string PolyData(const Mesh& mesh) {
  AppendedArrays arrays;
  std::string counts;
  std::string cells;
  // A cell's data is found by its number, which counts through the forms in this order.
  std::vector<Part> parts;
  for (const auto& [form, tag] :
       {std::pair(Mesh::Form::kPoint, "Verts"), std::pair(Mesh::Form::kLine, "Lines"),
        std::pair(Mesh::Form::kPolygon, "Polys")}) {
    std::vector<int32_t> points;
    std::vector<int32_t> ends;
    for (const Mesh::Piece& piece : mesh.pieces) {
      if (piece.form != form) continue;
      points.resize(points.size() + piece.count);
      std::iota(points.end() - static_cast<ptrdiff_t>(piece.count), points.end(), piece.first);
      ends.push_back(static_cast<int32_t>(points.size()));
      parts.push_back(piece.part);
    }
    absl::StrAppend(&counts, " NumberOf", tag, "=\"", ends.size(), "\"");
    absl::StrAppend(&cells, "<", tag, ">\n", arrays.Add("connectivity", "Int32", 1, points));
    absl::StrAppend(&cells, arrays.Add("offsets", "Int32", 1, ends), "</", tag, ">\n");
  }
  const std::string positions = arrays.Add("position", "Float64", 3, mesh.points);
  const std::string velocities = arrays.Add("velocity", "Float64", 3, mesh.velocities);
  const std::string kinds = arrays.Add("part", "UInt8", 1, parts);
  return absl::StrCat(VtkHeading("PolyData"), "<PolyData>\n<Piece NumberOfPoints=\"",
                      mesh.points.size(), "\"", counts, ">\n<PointData Vectors=\"velocity\">\n",
                      velocities, "</PointData>\n<CellData Scalars=\"part\">\n", kinds,
                      "</CellData>\n<Points>\n", positions, "</Points>\n", cells,
                      "</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_", arrays.bytes(),
                      "\n</AppendedData>\n</VTKFile>\n");
}

}  // namespace

VtkFrames::VtkFrames(std::filesystem::path collection)
    : collection_(std::move(collection)),
      folder_(collection_.parent_path() / (collection_.stem().string() + "_frames")) {}

absl::Status VtkFrames::Add(double time, const Mesh& mesh) {
  std::error_code ignored;  // Opening the file then fails too.
  if (count_ == 0) std::filesystem::create_directory(folder_, ignored);
  const std::string name = absl::StrFormat("%05d.vtp", count_);
  std::ofstream file(folder_ / name, std::ios::binary);
  if (!(file << PolyData(mesh) << std::flush)) {
    return absl::AbortedError(
        absl::StrCat("cannot write ", (folder_ / name).string(), ": ", std::strerror(errno)));
  }
  ++count_;
  absl::StrAppend(&entries_, "<DataSet timestep=\"", ExactText(time), "\" file=\"",
                  XmlText(folder_.filename() / name), "\"/>\n");
  return absl::OkStatus();
}

absl::Status VtkFrames::Finish() const {
  return WriteTextFile(collection_,
                       {.text = absl::StrCat(VtkHeading("Collection"), "<Collection>\n", entries_,
                                             "</Collection>\n</VTKFile>\n")});
}

}  // namespace hooke::client
