#include "core/strands/tables.h"

namespace hooke::strands {

Vector Table::Get(int field, Expr row, int count) const {
  Vector values(count);
  for (int k = 0; k < count; ++k) values[k] = (*this)(field + k, row);
  return values;
}

void Table::Put(Statement& statement, int field, Expr row, const Vector& values) const {
  for (const Expr value : values) statement.stores.push_back({array, Address(field++, row), value});
}

void Table::Add(Statement& statement, int field, Expr row, const Vector& values) const {
  for (const Expr value : values)
    statement.stores.push_back({array, Address(field++, row), value, true});
}

Tables::Tables(const PointInputs& point_inputs, ChainForm chain_form)
    : inputs(point_inputs),
      form(std::move(chain_form)),
      axes(inputs.model.dimensions),
      node(inputs.graph.Index(0)) {
  Graph& graph = inputs.graph;
  ArrayInfo* which = graph.NewArray(1);
  which->integral = true;
  int slot = 0;
  for (const Array array : std::initializer_list<Array>{
           inputs.clock, inputs.state, inputs.parameters, inputs.modes, inputs.others,
           inputs.forces, inputs.common, which, graph.NewArray(Control::kCount),
           graph.NewArray(Report::kCount)}) {
    tables_[slot++].array = array;
  }
  const int spans = std::max(form.segments, 1) * axes;
  const int block = InTriangle(axes, 0);
  const int obstacles = inputs.model.obstacles;
  const int band = block + form.segments * axes * axes;
  for (const int fields : std::initializer_list<int>{
           Given::kCount, spans, InTriangle(spans, 0), spans, 1, form.damped ? 4 : 0, axes,
           axes + 2, axes, axes + 2, axes, axes, axes, obstacles > 0 ? block : 0, band, band,
           obstacles * kContactFields, Outcome::kCount}) {
    int64_t rows = form.nodes + 2 * Table::kMargin;
    if (slot <= Slot::kEnergies) rows += std::ssize(form.links);
    // Lanes fill the vectors, or else loops along the chain do; but none can while it is factored.
    const bool by_row = form.lanes > 1 || (slot == Slot::kFactors && form.segments > 0);
    // An odd number of cache lines for each field spreads the fields over the cache's sets.
    if (!by_row) rows = ((rows + 7) / 8 | 1) * 8;
    tables_[slot++] = {graph.NewArray(rows * fields), by_row ? 1 : rows, by_row ? fields : 1};
  }
}

Statement Tables::Cleared(std::initializer_list<int> entries) const {
  Statement statement;
  for (const int entry : entries) statement.stores.push_back(Reported(entry, 0));
  return statement;
}

int Tables::BandField(int back, int row, int column) const {
  return back == 0 ? InTriangle(row, column)
                   : InTriangle(axes, 0) + ((back - 1) * axes + row) * axes + column;
}

std::vector<Array> Tables::Arguments() const {
  std::vector<Array> arrays;
  arrays.reserve(tables_.size());
  for (const Table& table : tables_) arrays.push_back(table.array);
  return arrays;
}

Statements Joined(std::initializer_list<Statements> parts) {
  Statements all;
  for (const Statements& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace hooke::strands
