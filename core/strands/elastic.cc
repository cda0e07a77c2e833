#include "core/strands/elastic.h"

#include "core/expr/passes/derivative.h"

namespace hooke::strands {
namespace {

constexpr double kCollapsed = 1e-4;
// Keeps the sine of half an angle smooth where a joint is straight, and its cosine where it folds.
constexpr double kBluntness = 1e-18;
// A curl's planes are held less and less as the product of its sines falls below the root of this.
constexpr double kFaintCurl = 1e-5;

// The cosine and sine of the angle between two joints' planes, times the sines of both joints.
std::array<Expr, 2> Twist(const Vector& a, const Vector& b, const Vector& c) {
  const Vector second = CrossProduct(b, c);
  return {Dot(CrossProduct(a, b), second), Dot(a, second)};
}

void AddSquare(Potential& potential, Expr weight, Expr strain) {
  potential.energy += (0.5 * weight) * (strain * strain);
  potential.squares.push_back({weight, strain});
}

// bend * (1 - cos(turn - rest turn)), as the square of a chord, which does not cancel.
void AddBend(Potential& potential, Vector a, Vector b, const Rod& rod, bool curled) {
  if (curled && a.size() == 3) {
    const Vector chord = b - a;
    const Expr sine = Sqrt(kBluntness + Dot(chord, chord));
    const Expr strain = rod.turn_cos * sine - rod.turn_sin * Sqrt(kBluntness + Dot(a + b, a + b));
    // A joint that is bent past its rest also resists a turn of its plane.
    const Expr sideways = Clamp(rod.turn_cos * strain / sine, 0, 1);
    potential.energy += (0.5 * rod.bend) * (strain * strain);
    potential.squares.push_back({rod.bend * (1 - sideways), strain});
    for (const Expr part : chord) potential.squares.push_back({rod.bend * sideways, part});
    potential.damped.push_back({rod.damping * rod.bend, strain});
    return;
  }
  if (curled) {
    a = rod.turn_cos * a + rod.turn_sin * Vector{-a[1], a[0]};
    b = rod.turn_cos * b - rod.turn_sin * Vector{-b[1], b[0]};
  }
  for (const Expr part : b - a) AddSquare(potential, rod.bend, part);
  for (const Expr part : CrossProduct(a, b))
    potential.damped.push_back({rod.damping * rod.bend, part});
}

}  // namespace

Segment Segment::Of(const Vector& span, Expr usual) {
  const Expr length = Norm(span);
  const Expr inverse = 1 / Max(length, kCollapsed * usual);
  return {inverse * span, length, inverse};
}

Element::Element(Graph& graph, std::span<const Segment> segments)
    : array_(graph.NewArray(5 * std::ssize(segments))),
      put_back_([](const Node& node, const Rewriter::Args& args) { return Remake(node, args); }) {
  int used = 0;
  const auto replace = [&](Expr& e) {
    const Expr stand_in = Load(array_, used++);
    put_back_.Set(stand_in.node(), std::exchange(e, stand_in));
  };
  for (Segment segment : segments) {
    for (Expr& part : segment.direction) replace(part);
    replace(segment.length);
    replace(segment.inverse);
    stand_ins_.push_back(std::move(segment));
  }
}

Vector Element::Slopes(Expr e) const {
  const Expr one = 1;
  Vector partials(array_->size);
  for (const auto& [load, partial] :
       Gradient({&e, 1}, {&one, 1}, [&](Array array) { return array == array_; })) {
    partials[static_cast<size_t>(load->args[0].value())] = partial;
  }
  Vector slopes;
  auto next = partials.begin();
  for (const auto& [direction, length, inverse] : stand_ins_) {
    const Vector turning(next, next + std::ssize(direction));
    next += std::ssize(direction) + 2;
    const Expr along = next[-2] - inverse * (Dot(turning, direction) + inverse * next[-1]);
    for (const Expr slope : inverse* turning + along * direction) slopes.push_back(slope);
  }
  return slopes;
}

void Potential::AddDamping(std::span<const Expr> before, Expr h) {
  for (size_t k = 0; k < damped.size(); ++k)
    AddSquare(*this, damped[k].weight * (1 / h), damped[k].value - before[k]);
}

int SegmentsOf(const ChainSet& set, int dimensions) {
  const int wanted = !set.bends ? 1 : (set.curled && dimensions == 3 ? 3 : 2);
  return static_cast<int>(std::min<int64_t>(wanted, set.length - 1));
}

Potential RodPotential(const Element& element, const Rod& rod, bool curled) {
  Potential potential;
  AddSquare(potential, rod.stretch, element[0].length - rod.rest);
  potential.damped.push_back({rod.damping * rod.stretch, element[0].length});
  if (element.size() > 1)
    AddBend(potential, element[0].direction, element[1].direction, rod, curled);
  if (element.size() > 2) {
    const auto [cosine, sine] =
        Twist(element[0].direction, element[1].direction, element[2].direction);
    const Expr strain = sine * rod.twist_cos - cosine * rod.twist_sin;
    AddSquare(potential, rod.bend, strain);
    potential.damped.push_back({rod.damping * rod.bend, strain});
  }
  return potential;
}

void SetRestShape(Rod& rod, std::span<const Vector> directions) {
  const Vector& a = directions[0];
  const Vector& b = directions[1];
  rod.turn_cos = 0.5 * Norm(a + b);
  rod.turn_sin = 0.5 * Norm(b - a);
  if (a.size() == 2) {
    rod.turn_sin = Select(Less(CrossProduct(a, b)[0], 0), -rod.turn_sin, rod.turn_sin);
    return;
  }
  const auto [cosine, sine] = Twist(a, b, directions[2]);
  const Expr scale = 1 / (cosine * cosine + sine * sine + kFaintCurl);
  rod.twist_cos = scale * cosine;
  rod.twist_sin = scale * sine;
}

Expr SpringEnergy(Expr distance, const LinkTraits& spring) {
  const Expr stretch = distance - spring.rest;
  const Expr softened =
      GuardedMul(spring.softening * spring.rest, Log((distance + spring.softening) / spring.rest));
  return spring.stiffness * (0.5 * (stretch * stretch) + softened);
}

Potential SpringPotential(const Element& element, const LinkTraits& spring) {
  const Expr length = element[0].length;
  return {.energy = SpringEnergy(length, spring),
          .squares = {{spring.stiffness, length}},
          .damped = {{spring.damping, length}}};
}

Vector ExactStiffness(const Element& element, const Potential& potential) {
  Vector triangle;
  int row = 0;
  for (const Expr slope : element.Slopes(potential.energy)) {
    const Vector entries = element.Slopes(slope);
    ++row;
    triangle.insert(triangle.end(), entries.begin(), entries.begin() + row);
  }
  return triangle;
}

Vector DefiniteStiffness(const Element& element, const Potential& potential) {
  std::vector<Strain> squares = potential.squares;
  // Tension resists a turn. Compression, which helps one, is left out.
  const Segment& first = element[0];
  const Expr tension = Max(Derivative(potential.energy, first.length), 0);
  for (const Expr part : first.direction) squares.push_back({tension * first.length, part});

  const int size = element.size() * static_cast<int>(first.direction.size());
  Vector triangle(InTriangle(size, 0));
  for (const auto& [weight, value] : squares) {
    const Vector slopes = element.Slopes(value);
    for (int row = 0; row < size; ++row) {
      for (int column = 0; column <= row; ++column)
        triangle[InTriangle(row, column)] += (weight * slopes[row]) * slopes[column];
    }
  }
  return triangle;
}

Vector Resistance(const Element& element, const Potential& potential, const Vector& rates) {
  Vector resistance = element.Slopes(potential.energy);
  for (const auto& [weight, value] : potential.damped) {
    if (weight.Is(0.0)) continue;
    const Vector slopes = element.Slopes(value);
    resistance = resistance + (weight * Dot(slopes, rates)) * slopes;
  }
  return resistance;
}

}  // namespace hooke::strands
