// The meaning of an expression: from its syntax to the graph.
#pragma once

#include <string>

#include "core/model/language/tracer.h"

namespace hooke {

Expr Evaluate(Tracer& tracer, const Syntax& syntax, const Scope& scope);

// 1 where `syntax` holds and 0 where it does not. A plain number holds unless it is 0.
Expr EvaluateTruth(Tracer& tracer, const Syntax& syntax, const Scope& scope);

// The expression in a field of the scene, or `absent` if that is given and the field is empty.
Expr EvaluateField(Tracer& tracer, const std::string& field, const std::string& text,
                   std::optional<Expr> absent = std::nullopt, Scope scope = {});

// The same, for a field that is read once and so may read parameters but not the motion.
Expr EvaluateStartingField(Tracer& tracer, const std::string& field, const std::string& text,
                           std::optional<Expr> absent = std::nullopt, Scope scope = {});

// `e` with the operations on plain numbers done that were left for later.
Expr WithConstantsFolded(Expr e);

// Whether `e` is constant but for jumps at its switches.
bool IsStepwise(Expr e);

// `scope` where `truth` also holds, if that can be known before the run.
Scope Where(const Scope& scope, Expr truth);

// The position among `choices` of `text`, the word in a field of the scene. The first is the
// default.
size_t ChoiceIn(const std::string& field, const std::string& text,
                const std::vector<std::string>& choices);

// `text`, which must be a name that expressions can use.
std::string CheckedName(const std::string& field, const std::string& text);

// Fails unless `use` has no indices, field or primes.
void RequirePlainName(const Syntax& use, const Scope& scope, const std::string& kind);

}  // namespace hooke
