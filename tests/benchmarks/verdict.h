#pragma once

namespace hooke {

inline const char* Verdict(bool met) { return met ? "met" : "MISSED"; }

}  // namespace hooke
