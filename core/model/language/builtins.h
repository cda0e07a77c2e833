// The functions of the expression language.
#pragma once

#include <string>
#include <vector>

#include "core/model/language/tracer.h"

namespace hooke {

bool IsBuiltin(const std::string& name);
std::vector<std::string> BuiltinNames();
// Whether `name` is that of a function which only a cost may call. See Tracer::path_term.
bool IsPathTerm(const std::string& name);

Expr EvaluateBuiltin(Tracer& tracer, const Syntax& call, const Scope& scope);

// The values of a call's arguments. Fails unless there are from `least` to `most`.
std::vector<Expr> EvaluateArguments(Tracer& tracer, const Syntax& call, const Scope& scope,
                                    size_t least, size_t most);

}  // namespace hooke
