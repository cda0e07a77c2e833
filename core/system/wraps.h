// Makes a switch of the place where an angle, from `atan2` or a body's orientation, jumps between
// pi and -pi.
#pragma once

#include "core/system/definition.h"

namespace hooke {

// A first switch costs a model its lanes and its runs of unwatched steps, and most angles never
// wrap. So wraps are located only where missing one does more harm than one inexact step: where
// other switches may read the angle, and where the run is `differentiated`.
bool LocatesWraps(const Definition& definition, bool differentiated);

// `statement` with the same values, and with its angles marked unless only their sine, cosine or
// tangent is read.
Statement WithWrapsMarked(const Statement& statement, int label);

}  // namespace hooke
