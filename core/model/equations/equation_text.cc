#include "core/model/equations/equation_text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/builtins.h"

namespace hooke {
namespace {

constexpr int kHighestOrder = 100;

bool IsBareName(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::kName && syntax.primes == 0 && syntax.field.empty();
}

}  // namespace

void ForEachUse(const Syntax& syntax, const std::function<void(const Syntax&)>& visit) {
  if (syntax.kind == Syntax::Kind::kName || syntax.kind == Syntax::Kind::kCall) visit(syntax);
  for (const Syntax& operand : syntax.operands) ForEachUse(operand, visit);
}

EquationText::EquationText(Tracer& tracer, const v1::Scene& scene) : tracer_(tracer) {
  for (const std::string& text : scene.equations()) {
    const Source& source =
        sources_.emplace_back(Source{absl::StrCat("equations[", sources_.size(), "]"), text});
    try {
      for (EquationSyntax& syntax : ParseEquations(text, tracer.limits.nesting))
        equations.push_back({&source, std::move(syntax)});
    } catch (const SyntaxError& error) {
      throw BadInput({source.field, error.offset}, error.what());
    }
  }
  for (const Equation& equation : equations) {
    if (LooksLikeHelper(equation)) helpers_[equation.syntax.left.name].push_back(&equation);
  }
  for (const Equation& equation : equations) RefuseLeibniz(equation);
  // Left sides first, so that the columns come in the order of the equations.
  for (const bool left : {true, false}) {
    for (const Equation& equation : equations) {
      ForEachUse(left ? equation.syntax.left : equation.syntax.right, [&](const Syntax& use) {
        if (use.primes > 0 && use.field.empty()) Note(use, *equation.source, use.primes);
      });
    }
  }
  if (!scene.lagrangian().empty()) {
    lagrangian = &tracer.Parse("lagrangian", scene.lagrangian());
    NoteCoordinates();
  }
  // With `r = hypot(x, y)`, r' is the derivative of that helper, and no state.
  for (const auto& [name, definitions] : helpers_) {
    const Equation& first = *definitions[0];
    bool plain = first.syntax.left.indices.empty();
    ForEachUse(first.syntax.right, [&, &name = name](const Syntax& use) {
      plain &= use.primes == 0 && use.name != name;
    });
    if (plain) states.erase(name);
  }
  std::erase_if(state_names, [&](const std::string& name) { return !states.contains(name); });
  FindHelpersOfHighest(scene);
}

void EquationText::RefuseLeibniz(const Equation& equation) const {
  if (tracer_.Find("dt") != nullptr || helpers_.contains("dt")) return;
  const Syntax& left = equation.syntax.left;
  ForEachUse(left, [&](const Syntax& use) {
    if (left.kind == Syntax::Kind::kChain && (use.name == "dt" || use.name == "dt2")) {
      equation.source->Fail(
          left, "derivatives are written with primes: x' for dx/dt, and x'' for the second");
    }
  });
}

bool EquationText::LooksLikeHelper(const Equation& equation) const {
  const Syntax& left = equation.syntax.left;
  if (left.kind != Syntax::Kind::kCall) return IsBareName(left);
  bool primed = false;
  ForEachUse(equation.syntax.right, [&](const Syntax& use) { primed |= use.primes > 0; });
  const bool taken = IsBuiltin(left.name) || tracer_.Find(left.name) != nullptr;
  return !(taken && primed) &&
         std::all_of(left.operands.begin(), left.operands.end(),
                     [](const Syntax& a) { return IsBareName(a) && a.indices.empty(); });
}

std::span<const Equation* const> EquationText::HelpersNamed(const std::string& name) const {
  const auto found = helpers_.find(name);
  if (found == helpers_.end()) return {};
  return found->second;
}

void EquationText::Note(const Syntax& use, const Source& source, int order) {
  if (order > kHighestOrder)
    source.Fail(use, absl::StrCat("this derivative passes the limit of order ", kHighestOrder));
  const auto [entry, added] = states.try_emplace(use.name, StateUse{&use, &source});
  if (added) state_names.push_back(use.name);
  entry->second.order = std::max(entry->second.order, order);
}

// The coordinates are the primed names in the Lagrangian and its helpers. A primed helper makes
// coordinates of the names in it that are nothing else.
void EquationText::NoteCoordinates() {
  struct Part {
    const Syntax* syntax;
    const Source* source;
    bool differentiated;
  };
  absl::flat_hash_set<std::pair<const Equation*, bool>> seen;
  std::vector<Part> parts = {{&lagrangian->syntax, &lagrangian->source, false}};
  for (size_t next = 0; next < parts.size(); ++next) {
    const Part part = parts[next];
    ForEachUse(*part.syntax, [&](const Syntax& use) {
      const bool moves = use.primes > 0 || part.differentiated;
      if (use.primes > 1)
        part.source->Fail(
            use, "a Lagrangian can read positions and first derivatives, but no higher ones");
      const std::span helpers = HelpersNamed(use.name);
      for (const Equation* helper : helpers) {
        const bool differentiated = moves && use.indices.empty() && use.kind == Syntax::Kind::kName;
        if (seen.emplace(helper, differentiated).second)
          parts.push_back({&helper->syntax.right, helper->source, differentiated});
      }
      const bool free = use.kind == Syntax::Kind::kName && use.name != "t" && use.name != "pi" &&
                        tracer_.Find(use.name) == nullptr &&
                        (helpers.empty() || !use.indices.empty());
      if (free && use.field.empty() && (use.primes > 0 || (moves && !states.contains(use.name)))) {
        Note(use, *part.source, 2);
        states[use.name].from_lagrangian = true;
      }
    });
  }
  if (std::none_of(states.begin(), states.end(),
                   [](const auto& state) { return state.second.from_lagrangian; })) {
    lagrangian->source.Fail(lagrangian->syntax,
                            "the Lagrangian has no primed name, so it gives no equation");
  }
}

void EquationText::FindHelpersOfHighest(const v1::Scene& scene) {
  absl::flat_hash_map<std::string, std::vector<std::string>> users;
  std::vector<std::string> pending;
  const auto scan = [&](const std::string& name, const Syntax& body) {
    if (ReadsHighest(body)) pending.push_back(name);
    ForEachUse(body, [&](const Syntax& use) { users[use.name].push_back(name); });
  };
  for (const auto& [name, definitions] : helpers_) {
    if (states.contains(name) || tracer_.Find(name) != nullptr) continue;
    // A later definition of a scalar is an equation.
    const size_t count = definitions[0]->syntax.left.indices.empty() ? 1 : definitions.size();
    for (const Equation* helper : std::span(definitions).first(count))
      scan(name, helper->syntax.right);
  }
  for (int k = 0; k < scene.outputs_size(); ++k) {
    const v1::Assignment& output = scene.outputs(k);
    scan(output.name(),
         tracer_.Parse(absl::StrCat("outputs[", k, "].value"), output.value()).syntax);
  }
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (read_highest_.insert(name).second)
      pending.insert(pending.end(), users[name].begin(), users[name].end());
  }
}

bool EquationText::ReadsHighest(const Syntax& syntax) const {
  bool reads = false;
  ForEachUse(syntax, [&](const Syntax& use) {
    const auto state = states.find(use.name);
    // The derivative of a helper may reach any order.
    reads |= state != states.end() ? use.primes == state->second.order
                                   : use.primes > 0 || read_highest_.contains(use.name);
  });
  return reads;
}

}  // namespace hooke
