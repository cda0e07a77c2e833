// Switches: the places where a model jumps or bends.
//
// A model marks them. Freezing then makes each read a mode in place of its condition, so that the
// model is smooth within a step, and the driver changes modes where it finds a surface crossed.
//
// With K switches, the modes are K values and then K flags. A value is -1 or 1 for the side of a
// surface, a whole number for a floor or a segment, or NaN to evaluate the condition as written. A
// flag says that the state slides along the surface; the value is then midway between the sides.
// The flag is 1, or ±(2 + k) for a twin of switch k, which copies that one's mode with that sign.
#pragma once

#include "core/system/definition.h"

namespace hooke {

// `value`, marked as changing where `surface` crosses zero, a whole number or one of `knots`. A
// truth is 1 where the surface is positive. `label` is a position in Definition::switch_labels.
Expr Marked(SwitchKind kind, Expr value, Expr surface, int label, Array knots = nullptr);

inline SwitchKind KindOf(const Node& mark) {
  return static_cast<SwitchKind>(mark.payload % kLabelUnit);
}

// `a` where `truth` is 1 and `b` where it is 0, and in between their weighted mean, which is how a
// sliding state moves. NaN for a NaN truth.
Expr Blend(Expr truth, Expr a, Expr b);

// Makes the rates and conditions of `definition` read modes, and sizes `modes` for them. Switches
// in large arrays are left as written where ending a step at each would take longer than the
// steps. For an `adaptive` method that is only done where no pulse can be missed by it, and more
// jumps than can be located throw LimitExceeded.
void FreezeSwitches(Definition& definition, ArrayInfo* modes, bool adaptive,
                    std::vector<std::string>& warnings);

}  // namespace hooke
