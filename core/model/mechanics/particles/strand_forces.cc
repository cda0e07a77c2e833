#include "core/model/mechanics/particles/strand_forces.h"

#include "core/strands/elastic.h"

namespace hooke {
namespace {

// The segments from particle j on.
strands::Element ElementOf(Strand& strand, const Particles& particles) {
  const int count = strands::SegmentsOf(strand.set(), particles.dimensions());
  std::vector<strands::Segment> segments;
  segments.reserve(count);
  for (int k = 0; k < count; ++k) {
    segments.push_back(strands::Segment::Of(
        particles.Position(strand.Particle(k + 1)) - particles.Position(strand.Particle(k)),
        strand.rod().rest));
  }
  return {*strand.i().node()->graph, segments};
}

Statement EachSegment(const Strand& strand) {
  Statement statement{.loops = strand.loops()};
  statement.loops[1].last = strand.length() - 2;
  return statement;
}

}  // namespace

Statement AddStrandForces(Strand& strand, const Particles& particles, Array forces) {
  const int axes = particles.dimensions();
  strands::Element element = ElementOf(strand, particles);
  Vector rates;
  for (int k = 0; k < element.size(); ++k) {
    const Vector rate =
        particles.Velocity(strand.Particle(k + 1)) - particles.Velocity(strand.Particle(k));
    rates.insert(rates.end(), rate.begin(), rate.end());
  }
  const Vector resistance = strands::Resistance(
      element, strands::RodPotential(element, strand.rod(), strand.set().curled), rates);
  Statement statement = EachSegment(strand);
  for (int k = 0; k <= element.size(); ++k) {
    for (int axis = 0; axis < axes; ++axis) {
      const Expr ahead = k < element.size() ? resistance[k * axes + axis] : 0;
      const Expr behind = k > 0 ? resistance[(k - 1) * axes + axis] : 0;
      statement.stores.push_back(
          {forces, strand.Particle(k) * axes + axis, element.Actual(ahead - behind), true});
    }
  }
  return statement;
}

Statement AddStrandEnergy(Strand& strand, const Particles& particles, Array total) {
  strands::Element element = ElementOf(strand, particles);
  Statement statement = EachSegment(strand);
  statement.stores = {
      {total, 0,
       element.Actual(strands::RodPotential(element, strand.rod(), strand.set().curled).energy),
       true}};
  return statement;
}

}  // namespace hooke
