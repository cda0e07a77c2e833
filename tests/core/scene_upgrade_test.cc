// A scene that an earlier release stored means what it meant.
#include "server/store/migration/scene_upgrade.h"

#include "tests/core/support.h"

namespace hooke {
namespace {

std::shared_ptr<const Model> Upgraded(const std::string& yaml) {
  v1::Scene scene = SceneOf(yaml);
  server::UpgradeScene(scene);
  return Model::Build(scene).value();
}

TEST(SceneUpgrade, DataIsReadFromTheSameColumns) {
  const auto model = Upgraded(R"yaml(
tables:
  f: {data: [{name: a, values: [0, 1]}, {name: b, values: [2, 4]}, {name: f, values: [9, 9]}]}
equations: [x' = f(t)]
initial: {x: 0}
time: {until: 1}
events:
  - at: {data: [{name: day, values: [0.5]}, {name: date, values: [7]}, {name: x (m), values: [50]}]}
    set: {x: x + 10}
optimize:
  vary: p
  fit: {data: [{name: t, values: [0.9, 1]}, {name: x, values: [1, 1]}]}
parameters: {p: 1}
)yaml");
  EXPECT_NEAR(Simulate(*model).samples.back().at("x"), 13, 1e-8);
}

TEST(SceneUpgrade, ADrawWithNoKeyStaysConstant) {
  const auto model = Upgraded(R"(
discrete: {a: 0, b: 0}
equations: [x' = 0, kick(size) = size*uniform( )]
initial: {x: 0}
outputs: {n: normal(), u: uniform()}
time: {until: 3}
events: [{every: 1, set: {a: a + normal(), b: b + kick(2)}}]
)");
  const Sample end = Simulate(*model).samples.back();
  EXPECT_DOUBLE_EQ(end.at("a"), 4 * end.at("n"));
  EXPECT_DOUBLE_EQ(end.at("b"), 8 * end.at("u"));
}

}  // namespace
}  // namespace hooke
