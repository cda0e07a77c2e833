// Makes a switch of the place where an angle, from `atan2` or a body's orientation, jumps between
// pi and -pi.
#pragma once

#include "core/system/definition.h"

namespace hooke {

// Whether the rates or a condition read an angle.
bool ReadsAngles(const Definition& definition);

// `statement` with the same values, and with its angles marked unless only their sine, cosine or
// tangent is read.
Statement WithWrapsMarked(const Statement& statement, int label);

}  // namespace hooke
