// The equations of a scene as text: which names are states, of what order, and which are helpers.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "core/model/language/tracer.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

struct Equation {
  Place place() const { return source->At(syntax.left); }

  const Source* source = nullptr;
  EquationSyntax syntax;
};

// Calls `visit` for each name and call in `syntax`.
void ForEachUse(const Syntax& syntax, const std::function<void(const Syntax&)>& visit);

class EquationText {
 public:
  // The first use of a name that makes it a state.
  struct StateUse {
    const Syntax* use = nullptr;
    const Source* source = nullptr;
    int order = 0;
    bool from_lagrangian = false;
  };

  // Parameters, tables and particles must be declared already.
  EquationText(Tracer& tracer, const v1::Scene& scene);

  // Whether an equation has the form `name = ...` or `name(arguments) = ...` for a name that may be
  // a helper's.
  bool LooksLikeHelper(const Equation& equation) const;
  // The equations that look like helpers of this name.
  std::span<const Equation* const> HelpersNamed(const std::string& name) const;
  // Whether `syntax` reads the highest derivative of a state, directly or through helpers.
  bool ReadsHighest(const Syntax& syntax) const;

  std::deque<Equation> equations;
  const Parsed* lagrangian = nullptr;
  absl::flat_hash_map<std::string, StateUse> states;
  std::vector<std::string> state_names;  // In the order of their equations.

 private:
  void Note(const Syntax& use, const Source& source, int order);
  void RefuseLeibniz(const Equation& equation) const;
  void NoteCoordinates();
  void FindHelpersOfHighest(const v1::Scene& scene);

  Tracer& tracer_;
  std::deque<Source> sources_;
  absl::flat_hash_map<std::string, std::vector<const Equation*>> helpers_;
  absl::flat_hash_set<std::string> read_highest_;
};

}  // namespace hooke
