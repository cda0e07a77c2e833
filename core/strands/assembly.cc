#include "core/strands/assembly.h"

#include <memory>

#include "core/expr/passes/derivative.h"

namespace hooke::strands {
namespace {

// The scale below which a link that has no length of its own counts as collapsed.
constexpr double kShortestLink = 1e-90;

// The elements, or the links: one loop of like energies.
struct Terms {
  Vector Actual(Vector values) const {
    for (Expr& value : values) value = element->Actual(value);
    return values;
  }
  int size() const { return element->size() * static_cast<int>((*element)[0].direction.size()); }

  Statement loop;
  Expr row;
  std::shared_ptr<Element> element;
  Potential potential;
  // How the spans change as the nodes move by the vectors in a slot.
  std::function<Vector(int slot)> change;
};

// The ends of the link that `node` counts. One that is no particle has no weight.
struct Ends {
  explicit Ends(const Tables& tables) {
    for (const int side : {0, 1}) {
      std::vector<int32_t> nodes;
      std::vector<int32_t> weights;
      for (const LinkEnds& ends : tables.form.link_ends) {
        nodes.push_back(ends[side] < 0 ? ends[1 - side] : ends[side]);
        weights.push_back(ends[side] < 0 ? 0 : 1);
      }
      node[side] = Load(IndexTable(tables.inputs.graph, nodes), tables.node);
      weight[side] = Load(IndexTable(tables.inputs.graph, weights), tables.node);
    }
  }

  Vector Span(const Tables& tables, int slot, int field) const {
    return weight[0] * tables.Get(slot, field, node[0]) -
           weight[1] * tables.Get(slot, field, node[1]);
  }

  std::array<Expr, 2> node, weight;
};

Terms ElementTerms(const Tables& tables, int pose) {
  const ChainForm& form = tables.form;
  const Expr i = tables.node;
  std::vector<Segment> segments;
  segments.reserve(form.segments);
  for (int k = 0; k < form.segments; ++k) {
    segments.push_back({tables.Get(pose, 0, i + k), tables[pose](tables.axes, i + k),
                        tables[pose](tables.axes + 1, i + k)});
  }
  Terms terms{tables.EachNode(), i, std::make_shared<Element>(tables.inputs.graph, segments)};

  const auto given = [&](int field) { return tables.given(field); };
  const Rod rod{given(Given::kStretch),  given(Given::kRest),    given(Given::kBend),
                given(Given::kDamping),  given(Given::kCurl),    given(Given::kCurl + 1),
                given(Given::kCurl + 2), given(Given::kCurl + 3)};
  terms.potential = RodPotential(*terms.element, rod, form.curled);
  if (form.damped) {
    const Vector before =
        tables[Slot::kStrains].Get(0, i, static_cast<int>(terms.potential.damped.size()));
    terms.potential.AddDamping(before, tables.inputs.step_length());
  }
  terms.change = [&tables, i](int slot) {
    Vector all;
    for (int k = 0; k < tables.form.segments; ++k) {
      for (const Expr part : tables.Get(slot, 0, i + k + 1) - tables.Get(slot, 0, i + k))
        all.push_back(part);
    }
    return all;
  };
  return terms;
}

Terms LinkTerms(const Tables& tables, int shift) {
  const Expr row = tables.LinkRow(tables.node);
  LinkTraits link;
  int field = 0;
  for (Expr* trait : link.Members()) *trait = tables[Slot::kGiven](field++, row);
  if (tables.inputs.links.softening.Is(0.0)) link.softening = 0;
  const Ends ends(tables);
  const Expr h = tables.inputs.step_length();
  const Vector start = ends.Span(tables, Slot::kGiven, Given::kStart) +
                       Vector(link.offset.begin(), link.offset.end());
  const Expr before = Norm(start - h * Vector(link.offset_rate.begin(), link.offset_rate.end()));
  const Segment segment =
      Segment::Of(start + ends.Span(tables, shift, 0), link.rest + kShortestLink);
  Terms terms{tables.EachLink(), row,
              std::make_shared<Element>(tables.inputs.graph, std::span(&segment, 1))};
  terms.potential = SpringPotential(*terms.element, link);
  if (!tables.inputs.links.damping.Is(0.0)) terms.potential.AddDamping({&before, 1}, h);
  terms.change = [&tables, ends](int slot) { return ends.Span(tables, slot, 0); };
  return terms;
}

// A statement for the elements and one for the links, which `fill` gives their stores.
Statements ForTerms(const Tables& tables, bool trial,
                    const std::function<void(const Terms&, Statement&)>& fill) {
  std::vector<Terms> all;
  if (tables.form.segments > 0)
    all.push_back(ElementTerms(tables, trial ? Slot::kTrialPose : Slot::kPose));
  if (!tables.form.links.empty())
    all.push_back(LinkTerms(tables, trial ? Slot::kTrialShift : Slot::kShift));
  Statements statements;
  for (const Terms& terms : all) fill(terms, statements.emplace_back(terms.loop));
  return statements;
}

Vector TriangleTimes(const Table& table, Expr row, const Vector& vector) {
  Vector product(vector.size());
  for (int r = 0; r < std::ssize(vector); ++r) {
    for (int c = 0; c < std::ssize(vector); ++c)
      product[r] += table(InTriangle(r, c), row) * vector[c];
  }
  return product;
}

// Makes the gradient of each free node `own`, plus what the spans' forces in `slot` add.
Statements Gathered(const Tables& tables, int slot, Vector own) {
  const Expr i = tables.node;
  const Table& gradient = tables[Slot::kGradient];
  Vector net(tables.axes);
  for (int k = 0; k < tables.form.segments; ++k) {
    net = net +
          (tables.Get(slot, k * tables.axes, i - 1 - k) - tables.Get(slot, k * tables.axes, i - k));
  }
  Statements statements = {tables.EachNode()};
  gradient.Put(statements[0], 0, i, tables.given(Given::kFree) * (std::move(own) + net));
  if (tables.form.links.empty()) return statements;
  const Ends ends(tables);
  Statement& links = statements.emplace_back(tables.EachLink());
  for (const int side : {0, 1}) {
    const Expr weight = ends.weight[side] * tables[Slot::kGiven](Given::kFree, ends.node[side]);
    gradient.Add(links, 0, ends.node[side],
                 (side == 0 ? weight : -weight) * tables.Get(slot, 0, tables.LinkRow(i)));
  }
  return statements;
}

}  // namespace

Statements TraceStrains(const Tables& tables) {
  if (!tables.form.damped) return {};
  const Terms terms = ElementTerms(tables, Slot::kPose);
  Statement statement = terms.loop;
  int field = 0;
  for (const Strain& strain : terms.potential.damped)
    tables[Slot::kStrains].Put(statement, field++, terms.row, terms.Actual({strain.value}));
  return {statement};
}

Statements TraceEnergies(const Tables& tables, bool linearized) {
  const Table& energies = tables[Slot::kEnergies];
  Statements statements = ForTerms(tables, true, [&](const Terms& terms, Statement& statement) {
    const Vector change = terms.change(Slot::kTrialShift);
    const Vector mean_slopes = tables[Slot::kSlopes].Get(0, terms.row, terms.size()) +
                               0.5 * TriangleTimes(tables[Slot::kStiffness], terms.row, change);
    energies.Put(
        statement, 0, terms.row,
        linearized ? Vector{Dot(change, mean_slopes)} : terms.Actual({terms.potential.energy}));
  });
  if (tables.form.segments == 0) {
    statements.insert(statements.begin(), tables.EachNode());
    energies.Put(statements[0], 0, tables.node, {0});
  }
  const Vector shift = tables.Get(Slot::kTrialShift, 0, tables.node);
  statements[0].stores[0].value +=
      Dot(shift, (0.5 * tables.given(Given::kWeight)) * shift -
                     tables.Get(Slot::kGiven, Given::kLoad, tables.node));
  return statements;
}

Statements TraceTotalEnergy(const Tables& tables) {
  Statements statements = {tables.Cleared({Report::kEnergy}), tables.EachNode(), tables.EachLink()};
  for (const int k : {1, 2}) {
    const Expr row = k == 1 ? tables.node : tables.LinkRow(tables.node);
    statements[k].stores = {
        {tables[Slot::kReport].array, int{Report::kEnergy}, tables[Slot::kEnergies](0, row), true}};
  }
  if (tables.form.links.empty()) statements.pop_back();
  return statements;
}

Statements TraceElements(const Tables& tables) {
  return ForTerms(tables, false, [&](const Terms& terms, Statement& statement) {
    tables[Slot::kSlopes].Put(statement, 0, terms.row,
                              terms.Actual(terms.element->Slopes(terms.potential.energy)));
    tables[Slot::kStiffness].Put(statement, 0, terms.row,
                                 terms.Actual(ExactStiffness(*terms.element, terms.potential)));
  });
}

Statements TraceDefinite(const Tables& tables) {
  return ForTerms(tables, false, [&](const Terms& terms, Statement& statement) {
    const Table& stiffness = tables[Slot::kStiffness];
    const Vector definite = terms.Actual(DefiniteStiffness(*terms.element, terms.potential));
    const Vector exact = stiffness.Get(0, terms.row, static_cast<int>(definite.size()));
    const Expr share = tables.control(Control::kDefinite);
    stiffness.Put(statement, 0, terms.row,
                  Select(share, share * definite + (1 - share) * exact, exact));
  });
}

Statements TraceGradient(const Tables& tables, bool linearized) {
  const Vector own = tables.given(Given::kWeight) * tables.Get(Slot::kShift, 0, tables.node) -
                     tables.Get(Slot::kGiven, Given::kLoad, tables.node);
  if (!linearized) return Gathered(tables, Slot::kSlopes, own);
  const Statements pulls = ForTerms(tables, false, [&](const Terms& terms, Statement& statement) {
    tables[Slot::kPulls].Put(
        statement, 0, terms.row,
        tables[Slot::kSlopes].Get(0, terms.row, terms.size()) +
            TriangleTimes(tables[Slot::kStiffness], terms.row, terms.change(Slot::kShift)));
  });
  return Joined({pulls, Gathered(tables, Slot::kPulls, own)});
}

Statements TraceBand(const Tables& tables, int width) {
  const int axes = tables.axes;
  const int segments = tables.form.segments;
  const Expr i = tables.node;
  const Table& band = tables[Slot::kBand];
  const Table& stiffness = tables[Slot::kStiffness];
  // Between the segments that start `p` and `q` nodes back, summed over the elements with both.
  const auto between = [&](int p, int row, int q, int column) {
    Expr sum = 0;
    for (int back = std::max(p, q); back < std::min(p, q) + segments; ++back)
      sum += stiffness(InTriangle((back - p) * axes + row, (back - q) * axes + column), i - back);
    return sum;
  };
  Statements statements = {tables.EachNode()};
  for (int back = 0; back <= width; ++back) {
    for (int row = 0; row < axes; ++row) {
      for (int column = 0; column < (back == 0 ? row + 1 : axes); ++column) {
        Expr entry = (between(1, row, back + 1, column) - between(1, row, back, column)) +
                     (between(0, row, back, column) - between(0, row, back + 1, column));
        if (back == 0 && row == column) entry += tables.given(Given::kWeight);
        if (back == 0 && tables.inputs.model.obstacles > 0)
          entry += tables[Slot::kLocal](InTriangle(row, column), i);
        band.Put(statements[0], tables.BandField(back, row, column), i, {entry});
      }
    }
  }
  if (tables.form.links.empty()) return statements;
  const Ends ends(tables);
  Statement& links = statements.emplace_back(tables.EachLink());
  for (const int side : {0, 1}) {
    band.Add(links, 0, ends.node[side],
             ends.weight[side] * stiffness.Get(0, tables.LinkRow(i), InTriangle(axes, 0)));
  }
  return statements;
}

Statements TraceProduct(const Tables& tables) {
  const Statements pulls = ForTerms(tables, false, [&](const Terms& terms, Statement& statement) {
    tables[Slot::kPulls].Put(
        statement, 0, terms.row,
        TriangleTimes(tables[Slot::kStiffness], terms.row, terms.change(Slot::kDirection)));
  });
  const Vector direction = tables.Get(Slot::kDirection, 0, tables.node);
  Vector own = tables.given(Given::kWeight) * direction;
  if (tables.inputs.model.obstacles > 0)
    own = own + TriangleTimes(tables[Slot::kLocal], tables.node, direction);
  return Joined({pulls, Gathered(tables, Slot::kPulls, own)});
}

Statements TraceOverstretch(const Tables& tables) {
  const Statements pulls = ForTerms(tables, false, [&](const Terms& terms, Statement& statement) {
    const Segment& first = (*terms.element)[0];
    const Vector change = terms.change(Slot::kDirection);
    const Expr excess = Norm(first.length * first.direction + change) -
                        (first.length + Dot(first.direction, change));
    const Expr stiffness =
        Derivative(Derivative(terms.potential.energy, first.length), first.length);
    Vector pull = (stiffness * excess) * first.direction;
    pull.resize(terms.size());
    tables[Slot::kPulls].Put(statement, 0, terms.row, terms.Actual(pull));
  });
  return Joined({pulls, Gathered(tables, Slot::kPulls, Vector(tables.axes))});
}

}  // namespace hooke::strands
