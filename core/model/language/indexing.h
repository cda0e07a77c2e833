// Indices and ranges. They are worked out and checked before the run, so no access can stray.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/language/tracer.h"

namespace hooke {

// A range for each index of an array. That of a scalar is empty.
using Box = std::vector<Range>;

double Volume(const Box& box);
Box Intersection(const Box& a, const Box& b);
// Disjoint boxes that cover what is in `a` but not in `b`.
std::vector<Box> Difference(Box a, const Box& b);
// The position of an element in row-major order.
Expr PositionIn(const Box& box, std::span<const Expr> indices);
// The same, for indices that are first held within the box if they may leave it.
Expr SafePositionIn(const Box& box, std::span<const Expr> indices, std::span<const Loop> loops);
// Such as `u[1..9]`.
std::string BoxName(const std::string& name, const Box& box);

// `e` with the values of the parameters that it reads, which from then on cannot change. Fails if
// it reads anything that does change.
Expr Structural(Tracer& tracer, Expr e, const Syntax& syntax, const Scope& scope);
// The same for an index, in which a count that is whole up to rounding is whole.
Expr StructuralIndex(Tracer& tracer, Expr e, const Syntax& syntax, const Scope& scope);
// The number in a field of the scene, which is structural. See EvaluateField for `absent`.
double StructuralField(Tracer& tracer, const std::string& field, const std::string& text,
                       std::optional<Expr> absent = std::nullopt);
// How far rounding may take a count such as `length/dx` from a whole number, as a share of it.
inline constexpr double kWholeRounding = 1e-12;
// The whole number that `value` is, allowing for that. NaN if there is none.
double WholeOrNan(double value);
// `e` with the values of those of its parameters that are structural already.
Expr WithFixedParameters(Tracer& tracer, Expr e, const Scope& scope);
// Whether `e` reads the motion, or a parameter that events change.
bool ChangesInRun(Tracer& tracer, Expr e, const Scope& scope);

// Adds the loop of a `for` clause to `scope`.
void EnterRange(Tracer& tracer, const Syntax& range, Scope& scope);

// The indices of `use`. Fails unless there are `rank` of them.
std::vector<Expr> EvaluateIndices(Tracer& tracer, const Syntax& use, const Scope& scope,
                                  size_t rank);
// Puts each of those indices through StructuralIndex.
void MakeStructural(Tracer& tracer, const Syntax& use, const Scope& scope, std::span<Expr> indices);
// Takes structural indices. Fails unless, wherever it is used,
// `use` names an element of one of the disjoint `defined`.
// Returns the box that its indices stay in.
Box CheckIndices(Tracer& tracer, const Syntax& use, const Scope& scope,
                 std::span<const Expr> indices, std::span<const Box> defined);
// The structural indices of `use`, which must name an element of `box`.
std::vector<Expr> IndicesIn(Tracer& tracer, const Syntax& use, const Scope& scope, const Box& box);

// The elements that the left side of a definition names, such as `u[i+1][0]` for i in 0..n.
struct Elements {
  // The scope of the right side, with a loop over each index of `part` that has more than one
  // value, and the indices there.
  std::pair<Scope, std::vector<Expr>> Enter(Graph& graph, const Box& part,
                                            const Source& source) const;

  Box box;
  // For each index: the name that counts along it, if any, and what is added to that.
  std::vector<std::pair<std::string, double>> counters;
};

// With `open`, an unknown name that has no range stands for every value of its index.
Elements ElementsOf(Tracer& tracer, const Syntax& left, const Source& left_source,
                    const Source& right, std::span<const Syntax> ranges, bool open);

// A value and the `for` clauses that follow it.
std::pair<const Syntax*, std::span<const Syntax>> SplitRanges(const Syntax& value);

}  // namespace hooke
