#include "core/integrate/tableau.h"

#include <cmath>
#include <numeric>

namespace hooke {
namespace {

constexpr int kHighestOrder = 8;
// Loose enough for coefficients that were typed with ten digits.
constexpr double kTolerance = 1e-9;

// A rooted tree of Butcher's theory, by what the order conditions need of it.
struct Tree {
  std::vector<double> weights;  // The elementary weight at each stage.
  double density = 1;
};

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// The tree that `stock`, of `stock_order` nodes, becomes with `scion` as one more branch.
Tree Grafted(const Tableau& tableau, Tree stock, int stock_order, const Tree& scion, int order) {
  for (size_t i = 0; i < tableau.b.size(); ++i)
    stock.weights[i] *= Dot(tableau.a[i], scion.weights);
  stock.density *= scion.density * order / stock_order;
  return stock;
}

}  // namespace

double Tableau::Node(size_t stage) const {
  const double sum = std::accumulate(a[stage].begin(), a[stage].end(), 0.0);
  return std::abs(sum - 1) < 1e-14 ? 1 : sum;
}

int OrderOf(const Tableau& tableau) {
  std::vector<std::vector<Tree>> trees(kHighestOrder + 1);
  trees[1] = {{.weights = std::vector<double>(tableau.b.size(), 1)}};
  for (int order = 1; order <= kHighestOrder; ++order) {
    for (int k = 1; k < order; ++k) {
      for (const Tree& stock : trees[k]) {
        for (const Tree& scion : trees[order - k])
          trees[order].push_back(Grafted(tableau, stock, k, scion, order));
      }
    }
    for (const Tree& tree : trees[order]) {
      if (!(std::abs(Dot(tableau.b, tree.weights) - 1 / tree.density) < kTolerance))
        return order - 1;
    }
  }
  return kHighestOrder;
}

const Tableau& EulerTableau() {
  static const Tableau tableau{.a = {{}}, .b = {1}};
  return tableau;
}

const Tableau& MidpointTableau() {
  static const Tableau tableau{.a = {{}, {1.0 / 2}}, .b = {0, 1}};
  return tableau;
}

const Tableau& HeunTableau() {
  static const Tableau tableau{.a = {{}, {1}}, .b = {1.0 / 2, 1.0 / 2}};
  return tableau;
}

// Kutta (1901).
const Tableau& Rk4Tableau() {
  static const Tableau tableau{.a = {{}, {1.0 / 2}, {0, 1.0 / 2}, {0, 0, 1}},
                               .b = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}};
  return tableau;
}

// Dormand and Prince (1980), with the interpolant of Shampine (1986).
const EmbeddedTableau& Dopri5Tableau() {
  static const EmbeddedTableau tableau{
      .method = {.a = {{},
                       {1.0 / 5},
                       {3.0 / 40, 9.0 / 40},
                       {44.0 / 45, -56.0 / 15, 32.0 / 9},
                       {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
                       {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656}},
                 .b = {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}},
      .errors = {{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525,
                  -1.0 / 40}},
      .error_order = 5,
      .interpolant = {{-12715105075.0 / 11282082432, 0, 87487479700.0 / 32700410799,
                       -10690763975.0 / 1880347072, 701980252875.0 / 199316789632,
                       -1453857185.0 / 822651844, 69997945.0 / 29380423}},
      .stability_limit = 3.3};
  return tableau;
}

}  // namespace hooke
