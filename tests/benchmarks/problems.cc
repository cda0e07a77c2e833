#include "tests/benchmarks/problems.h"

namespace hooke::benchmarks {

Problem Pleiades() {
  Problem problem{.name = "Pleiades",
                  .scene = R"(
parameters:
  x0: [3, 3, -1, -3, 2, -2, 2]
  y0: [3, -3, 2, 0, 0, -4, 4]
  u0: [0, 0, 0, 0, 0, 1.75, -1.5]
  v0: [0, 0, 0, -1.25, 1, 0, 0]
equations: |
  cube(i, j) = hypot(x[j] - x[i], y[j] - y[i])^3
  x[i]'' = sum((j + 1)*(x[j] - x[i])/cube(i, j) for j in 0..6 if j != i) for i in 0..6
  y[i]'' = sum((j + 1)*(y[j] - y[i])/cube(i, j) for j in 0..6 if j != i) for i in 0..6
initial:
  x[i]: x0[i]
  y[i]: y0[i]
  x[i]': u0[i]
  y[i]': v0[i]
time: {until: 3}
)",
                  .reference = {0.3706139143970502,  3.237284092057233,   -3.222559032418324,
                                0.659709145577531,   0.3425581707156584,  1.562172101400631,
                                -0.7003092922212495, -3.943437585517392,  -3.27138097397255,
                                5.225081843456543,   -2.59061243497747,   1.198213693392275,
                                -0.2429682344935824, 1.09144924042898,    3.417003806314313,
                                1.354584501625501,   -2.590065597810775,  2.025053734714242,
                                -1.155815100160448,  -0.8072988170223021, 0.595239635420871,
                                -3.74124496123401,   0.377345968575063,   0.9386858869551074,
                                0.3667922227200571,  -0.347404635380849,  2.344915448180937,
                                -1.947020434263292},
                  .error = 1e-8};
  for (const char* closing : {"]", "]'"}) {
    for (const std::string opening : {"x[", "y["}) {
      for (int star = 0; star < 7; ++star)
        problem.columns.push_back(opening + std::to_string(star) + closing);
    }
  }
  return problem;
}

Problem Rober() {
  return {.name = "ROBER",
          .scene = R"(
equations: |
  a' = -0.04*a + 1e4*b*c
  b' = 0.04*a - 1e4*b*c - 3e7*b^2
  c' = 3e7*b^2
initial: {a: 1, b: 0, c: 0}
time: {until: 1e11}
)",
          .columns = {"a", "b", "c"},
          .reference = {2.083340149701255e-08, 8.333360770334713e-14, 0.999999979166505},
          .relative = true,
          .error = 1e-6,
          .atol_per_rtol = 1e-8};
}

Problem Hires() {
  return {.name = "HIRES",
          .scene = R"(
equations: |
  a' = -1.71*a + 0.43*b + 8.32*c + 0.0007
  b' = 1.71*a - 8.75*b
  c' = -10.03*c + 0.43*d + 0.035*e
  d' = 8.32*b + 1.71*c - 1.12*d
  e' = -1.745*e + 0.43*f + 0.43*g
  f' = -280*f*h + 0.69*d + 1.71*e - 0.43*f + 0.69*g
  g' = 280*f*h - 1.81*g
  h' = -280*f*h + 1.81*g
initial: {a: 1, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0.0057}
time: {until: 321.8122}
)",
          .columns = {"a", "b", "c", "d", "e", "f", "g", "h"},
          .reference = {0.0007371312573325668, 0.0001442485726316185, 5.888729740967575e-05,
                        0.001175651343283149, 0.002386356198831331, 0.006238968252742796,
                        0.002849998395185769, 0.002850001604814231},
          .relative = true,
          .error = 1e-6,
          .atol_per_rtol = 1e-4};
}

}  // namespace hooke::benchmarks
