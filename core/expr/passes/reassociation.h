// Critical-path reassociation. Regroups the arithmetic of a method's stages, so that a short step
// waits less for its own results.
#pragma once

#include <span>

#include "core/expr/ir/program.h"

namespace hooke {

// A stage's state is `base + h*rate`, whose rate is the last thing to be ready. Where the model
// then shifts or scales that state by a steady number, this does so to `base` and `h` instead, and
// it moves a steady factor of the rate to `h`. Only sums with `h` in them, which are the method's
// own, round differently. For example, c*(base + h*rate) becomes c*base + (c*h)*rate.
//
// `step` is one statement with no loop, and `steady` are the arrays that no stage changes, that of
// `h` among them. The step comes back as it is unless that makes it clearly quicker.
Statement Reassociated(const Statement& step, Expr h, std::span<const Array> steady);

}  // namespace hooke
