// Parameters and discrete states.
#pragma once

#include <string>
#include <vector>

#include "core/model/language/tracer.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

class ParameterSymbol final : public Symbol {
 public:
  ParameterSymbol(Tracer& tracer, const v1::Parameter& parameter, std::string field, bool discrete,
                  bool changes);

  const std::string& name() const { return name_; }
  // Works out its shape and values the first time.
  ParameterBlock& block();

  std::string Kind() const override { return discrete_ ? "a discrete state" : "a parameter"; }
  Expr Read(const Syntax& use, const Scope& scope) override;
  std::vector<ArraySlice> ArraySlices(const Syntax& use, const Source& source) override;
  ParameterBlock* Tunable() override { return discrete_ ? nullptr : &block(); }

 private:
  // Statements that store its values, as if it were the first of the parameters.
  std::vector<Statement> FromList(std::vector<Range>& box);
  std::vector<Statement> FromFormula(std::vector<Range>& box);
  void Keep(std::vector<Statement> statements);

  Tracer& tracer_;
  const v1::Parameter& parameter_;
  const std::string field_;
  const std::string name_;
  const bool discrete_;
  const bool changes_;
  ParameterBlock* block_ = nullptr;
};

// Declares the scene's parameters and discrete states, and returns them in order.
std::vector<std::shared_ptr<ParameterSymbol>> DeclareParameters(Tracer& tracer,
                                                                const v1::Scene& scene);

}  // namespace hooke
