#include "core/strands/band_factor.h"

namespace hooke::strands {
namespace {

// One pass over a node's rows. Columns count from the first that those rows reach, so the node's
// own begin at `own`. The factors hold L in the band's fields, with 1/D on its diagonal.
class BandRows {
 public:
  BandRows(const Tables& tables, int width)
      : tables_(tables), axes_(tables.axes), width_(width), own_(width * axes_) {}

  Statement Loop() const {
    Statement statement = tables_.EachNode();
    statement.carried = width_ > 0;
    return statement;
  }

  // Adds the stores that factor the rows, and returns the rows of the factor.
  std::vector<Vector> Factor(Statement& statement) const {
    const Expr i = tables_.node;
    const Expr free = tables_.given(Given::kFree);
    std::vector<Vector> rows(axes_);
    const auto factor = [&](int r, int c) {
      return r >= own_ ? rows[r - own_][c] : Stored(r, c, i);
    };
    Expr least = 1;
    for (int axis = 0; axis < axes_; ++axis) {
      const int r = own_ + axis;
      Vector scaled;  // The row of L D.
      for (int c = 0; c <= r; ++c) {
        Expr entry = tables_[Slot::kBand](Field(r, c), i);
        for (int k = 0; k < c; ++k) entry -= scaled[k] * factor(c, k);
        scaled.push_back(entry);
        rows[axis].push_back(c < r ? entry * factor(c, c) : Select(free, 1 / entry, 0));
        tables_[Slot::kFactors].Put(statement, Field(r, c), i, {rows[axis][c]});
      }
      least = Min(least, scaled[r]);
    }
    statement.stores.push_back({tables_[Slot::kReport].array, int{Report::kBadPivots},
                                Select(Less(0, least), 0, free), true});
    return rows;
  }

  std::vector<Vector> StoredRows() const {
    std::vector<Vector> rows(axes_);
    for (int axis = 0; axis < axes_; ++axis) {
      for (int c = 0; c <= own_ + axis; ++c)
        rows[axis].push_back(Stored(own_ + axis, c, tables_.node));
    }
    return rows;
  }

  // Solves with L.
  void Forward(Statement& statement, const std::vector<Vector>& rows) const {
    const Expr i = tables_.node;
    const Table& direction = tables_[Slot::kDirection];
    Vector known(own_);
    for (int c = 0; c < own_; ++c) known[c] = direction(c % axes_, i - Back(c));
    for (int axis = 0; axis < axes_; ++axis) {
      Expr value = -tables_[Slot::kGradient](axis, i);
      for (size_t c = 0; c < known.size(); ++c) value -= rows[axis][c] * known[c];
      known.push_back(value);
      direction.Put(statement, axis, i, {value});
    }
  }

  // Solves with D L^T, from the last node to the first.
  Statement Backward() const {
    const Expr i = width_ == 0 ? tables_.node : (tables_.form.nodes - 1) - tables_.node;
    const Table& direction = tables_[Slot::kDirection];
    Statement statement = Loop();
    Vector values(axes_);
    for (int axis = axes_ - 1; axis >= 0; --axis) {
      Expr value = direction(axis, i) * Stored(own_ + axis, own_ + axis, i);
      // What was found last is used last.
      for (int ahead = width_; ahead >= 0; --ahead) {
        for (int row = axes_ - 1; row > (ahead == 0 ? axis : -1); --row) {
          value -= tables_[Slot::kFactors](tables_.BandField(ahead, row, axis), i + ahead) *
                   (ahead == 0 ? values[row] : direction(row, i + ahead));
        }
      }
      values[axis] = value;
    }
    direction.Put(statement, 0, i, values);
    return statement;
  }

 private:
  int Back(int column) const { return width_ - column / axes_; }
  int Field(int r, int c) const {
    return tables_.BandField(Back(c) - Back(r), r % axes_, c % axes_);
  }
  Expr Stored(int r, int c, Expr node) const {
    return tables_[Slot::kFactors](Field(r, c), node - Back(r));
  }

  const Tables& tables_;
  int axes_;
  int width_;
  int own_;
};

}  // namespace

Statements TraceFactorAndSolve(const Tables& tables, int width) {
  const BandRows band(tables, width);
  Statement down = band.Loop();
  band.Forward(down, band.Factor(down));
  return {tables.Cleared({Report::kBadPivots}), down, band.Backward()};
}

Statements TraceSolveAgain(const Tables& tables, int width) {
  const BandRows band(tables, width);
  Statement down = band.Loop();
  band.Forward(down, band.StoredRows());
  return {down, band.Backward()};
}

}  // namespace hooke::strands
