#include "core/model/language/tables.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/data/scene_data.h"
#include "core/model/language/builtins.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"
#include "core/model/language/parameters.h"
#include "core/model/language/time_rounding.h"
#include "core/system/switches.h"

namespace hooke {
namespace {

// The slopes at the knots of the cubic spline whose first two and last two pieces are each one
// cubic (de Boor's not-a-knot ends), so that it reproduces any cubic.
View SplineSlopes(Builder& out, const std::vector<double>& x, const View& y) {
  const auto n = static_cast<int32_t>(x.size());
  auto pattern = std::make_shared<Pattern>(Pattern{.width = n});
  std::vector<double> matrix;
  std::array<std::vector<double>, 2>
      weights;  // Of the chords before and after each row's middle knot.
  const auto add_row = [&](int32_t first, std::initializer_list<double> entries, double before,
                           double after) {
    for (const double entry : entries) {
      pattern->column.push_back(first++);
      matrix.push_back(entry);
    }
    pattern->EndRow();
    weights[0].push_back(before);
    weights[1].push_back(after);
  };
  for (int32_t i = 0; i < n; ++i) {
    const int32_t middle = std::clamp(i, 1, n - 2);
    const double a = x[middle] - x[middle - 1];
    const double b = x[middle + 1] - x[middle];
    if (i == middle) {
      add_row(i - 1, {b, 2 * (a + b), a}, 3 * b, 3 * a);
    } else if (n == 3) {
      add_row(i / 2, {1, 1}, i == 0 ? 2 : 0, i == 0 ? 0 : 2);
    } else if (i == 0) {
      add_row(0, {b, a + b}, (3 * a + 2 * b) * b / (a + b), a * a / (a + b));
    } else {
      add_row(n - 2, {a + b, a}, b * b / (a + b), (2 * a + 3 * b) * a / (a + b));
    }
  }
  Graph& graph = out.graph();
  const View knots = graph.NewConstant(x);
  const View before = graph.NewConstant(weights[0]);
  const View after = graph.NewConstant(weights[1]);
  const View entries = graph.NewConstant(matrix);
  const auto chord = [&](Expr j) { return (y[j + 1] - y[j]) / (knots[j + 1] - knots[j]); };
  const Array values = out.Map(entries.size, [&](Expr e) { return entries[e]; });
  return out.Solved({pattern, values}, out.Map(n, [&](Expr i) {
    const Expr middle = Clamp(i, 1, n - 2);
    return before[i] * chord(middle - 1) + after[i] * chord(middle);
  }));
}

class TableSymbol final : public Symbol {
 public:
  TableSymbol(Tracer& tracer, const v1::Table& table, std::string field)
      : tracer_(tracer), table_(table), field_(std::move(field)) {}

  std::string Kind() const override { return "a table"; }
  bool IsCalled() const override { return true; }

  Expr Read(const Syntax& use, const Scope& scope) override {
    Build();
    const Expr x = (EvaluateArguments(tracer_, use, scope, 1, 1)[0] - origin_) * scale_;
    const int64_t n = knots_->size;
    if (n == 1) return y_[0];
    const bool holds = table_.interpolation() == "hold";
    const Expr reached = holds ? x + TimeRounding(tracer_, x, x) : x;
    const Expr passed = Marked(SwitchKind::kSegment, CountUpTo(knots_, reached), x,
                               tracer_.Label(scope.source->TextOf(use)), knots_);
    const Expr value = holds ? y_[Clamp(passed - 1, 0, n - 1)] : Between(x, passed);
    return Select(Equal(x, x), value, x);
  }

  void Build() {
    if (knots_ != nullptr) return;
    const Tracer::Working working(tracer_, this, table_.name(), {field_ + ".name"});
    const std::vector<std::string> kinds = {"linear", "hold", "cubic"};
    const std::string& kind = table_.interpolation();
    if (!kind.empty() && std::find(kinds.begin(), kinds.end(), kind) == kinds.end()) {
      Fail("interpolation",
           Quoted(kind) + " is not `linear`, `hold` or `cubic`" + Suggestion(kind, kinds));
    }
    const bool from_file = !table_.file().empty() || table_.data_size() > 0;
    const bool even = !table_.from().empty() || !table_.to().empty();
    if (static_cast<int>(from_file) + static_cast<int>(even) + static_cast<int>(table_.has_x()) !=
            1 ||
        from_file == table_.has_y()) {
      Fail("name", "the table " + Quoted(table_.name()) +
                       " needs `x` and `y`, or `file`, or `from`, `to` and `y`");
    }
    std::vector<double> x;
    if (from_file) {
      x = FromFile();
    } else {
      y_ = ListOf("y", table_.y());
      x = even ? EvenKnots() : ListedKnots();
    }
    if (kind == "cubic" && x.size() > 2) AddSlopes(x);
    knots_ = tracer_.graph().NewConstant(std::move(x));
  }

 private:
  [[noreturn]] void Fail(const std::string& part, const std::string& message) const {
    throw BadInput({field_ + "." + part}, message);
  }

  Expr Between(Expr x, Expr passed) const {
    const int64_t n = knots_->size;
    const Expr j = Clamp(passed - 1, 0, n - 2);
    const Expr width = Load(knots_, j + 1) - Load(knots_, j);
    const Expr s = (x - Load(knots_, j)) / width;
    const Expr chord = y_[j + 1] - y_[j];
    Expr rise = chord;
    if (slopes_.array != nullptr)
      rise +=
          (1 - s) * ((1 - s) * (width * slopes_[j] - chord) - s * (width * slopes_[j + 1] - chord));
    return Select(Less(passed, 1), y_[0], Select(Less(passed, n), y_[j] + s * rise, y_[n - 1]));
  }

  // Values that `fill` computes: a constant, or parameters of their own that depend on `inputs`.
  View Derived(int64_t count, bool constant,
               const std::function<void(Builder&, const View&)>& fill) {
    Builder out(tracer_.graph());
    if (constant) {
      const Array result = out.Argument(count);
      fill(out, result);
      return tracer_.graph().NewConstant(tracer_.Run(tracer_.Assemble(result, out.Finish().body)));
    }
    ParameterBlock& block = tracer_.AddParameters(count, {field_});
    const View result = View(out.Argument(tracer_.parameters)).Part(block.offset, count);
    fill(out, result);
    const std::vector<Statement> statements = out.Finish().body;
    block.inputs = tracer_.ParametersIn(statements);
    tracer_.AddToDependent(statements);
    return result;
  }

  View ListOf(const std::string& part, const v1::Value& list) {
    if (list.items_size() == 0) {
      auto* parameter = dynamic_cast<ParameterSymbol*>(tracer_.Find(list.expression()));
      if (parameter == nullptr || parameter->block().group.ranges.size() != 1 ||
          parameter->block().count == 0) {
        Fail(part,
             absl::StrCat("`", part, "` must be a list of values, or the name of a list parameter",
                          Suggestion(list.expression(), tracer_.Names(false))));
      }
      return View(tracer_.parameters).Part(parameter->block().offset, parameter->block().count);
    }
    std::vector<Expr> values;
    for (const v1::Value& item : list.items()) {
      values.push_back(EvaluateStartingField(
          tracer_, absl::StrCat(field_, ".", part, ".items[", values.size(), "].expression"),
          item.expression()));
    }
    if (std::all_of(values.begin(), values.end(), [](Expr e) { return e.is_constant(); })) {
      return tracer_.graph().NewConstant(tracer_.Values(values));
    }
    const Entry column = tracer_.Column(values);
    return Derived(std::ssize(values), false,
                   [&](Builder& out, const View& result) { out.Assign(result, column); });
  }

  // A repeated argument is a jump, which a spline cannot have.
  void CheckOrder(double previous, double next, const std::string& part) const {
    if (next > previous || (next == previous && table_.interpolation() != "cubic")) return;
    Fail(part, absl::StrCat("the arguments of the table ", Quoted(table_.name()),
                            " must be increasing, but ", ExactText(next), " comes after ",
                            ExactText(previous)));
  }

  std::vector<double> ListedKnots() {
    const View list = ListOf("x", table_.x());
    if (list.size != y_.size) {
      Fail("y", absl::StrCat("the table ", Quoted(table_.name()), " has ", list.size,
                             " values of `x` but ", y_.size, " of `y`; the lengths must match"));
    }
    const Source source{field_ + ".x", "x"};
    Structural(tracer_, list[0], {.end = 1}, {.source = &source});
    const std::vector<double>& all =
        list.array->is_constant ? list.array->values : tracer_.definition.parameters;
    std::vector<double> x(all.begin() + list.offset, all.begin() + list.offset + list.size);
    for (size_t k = 1; k < x.size(); ++k) {
      if (x[k] <= x[k - 1]) CheckOrder(x[k - 1], x[k], absl::StrCat("x.items[", k, "]"));
    }
    return x;
  }

  // The knots are 0, 1, 2 and so on, and the argument is scaled, so that the ends stay live.
  std::vector<double> EvenKnots() {
    origin_ = EvaluateStartingField(tracer_, field_ + ".from", table_.from());
    const Expr length = EvaluateStartingField(tracer_, field_ + ".to", table_.to()) - origin_;
    if (!(tracer_.Values({&length, 1})[0] > 0))
      Fail("to", "`to` must be greater than `from` in the table " + Quoted(table_.name()));
    scale_ = (y_.size - 1) / length;
    std::vector<double> x(y_.size);
    std::iota(x.begin(), x.end(), 0);
    return x;
  }

  std::vector<double> FromFile() {
    const DataSeries& series = tracer_.data.Of(field_);
    const std::vector<double>& first = series.arguments;
    const auto& second = series.file.Numbers(series.value);
    std::vector<int> rows;
    for (int row = 0; row < series.file.rows(); ++row) {
      if (!std::isnan(first[row]) && !std::isnan(second[row])) rows.push_back(row);
    }
    if (rows.empty())
      Fail("file", "the table " + Quoted(table_.name()) + " has no row with two numbers");
    if (std::is_sorted(rows.begin(), rows.end(),
                       [&](int a, int b) { return first[a] > first[b]; }) &&
        first[rows.front()] > first[rows.back()]) {
      std::reverse(rows.begin(), rows.end());
    }
    std::vector<double> x;
    std::vector<double> y;
    for (const int row : rows) {
      if (!x.empty() && first[row] <= x.back())
        CheckOrder(x.back(), first[row],
                   absl::StrCat("data[", series.argument, "].values[", row, "]"));
      x.push_back(first[row]);
      y.push_back(second[row]);
    }
    y_ = tracer_.graph().NewConstant(std::move(y));
    return x;
  }

  void AddSlopes(const std::vector<double>& x) {
    slopes_ = Derived(y_.size, y_.array->is_constant, [&](Builder& out, const View& result) {
      out.Copy(result, SplineSlopes(out, x, y_));
    });
  }

  Tracer& tracer_;
  const v1::Table& table_;
  const std::string field_;
  Expr origin_ = 0;
  Expr scale_ = 1;
  Array knots_ = nullptr;
  View y_;
  View slopes_;
};

}  // namespace

std::function<void()> DeclareTables(Tracer& tracer, const v1::Scene& scene) {
  std::vector<std::shared_ptr<TableSymbol>> tables;
  for (const v1::Table& table : scene.tables()) {
    const std::string field = absl::StrCat("tables[", tables.size(), "]");
    tables.push_back(std::make_shared<TableSymbol>(tracer, table, field));
    tracer.Declare(CheckedName(field + ".name", table.name()), tables.back(), {field + ".name"});
  }
  return [tables] {
    for (const auto& table : tables) table->Build();
  };
}

}  // namespace hooke
