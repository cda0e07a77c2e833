// The scenes that the server's tests share. `more` is merged in, in the text format.
#pragma once

#include <string>

#include "hooke/v1/scene.pb.h"
#include "tests/server/support.h"

namespace hooke::server {

inline v1::Scene SceneOf(const std::string& text, const std::string& more) {
  auto scene = FromText<v1::Scene>(text);
  scene.MergeFrom(FromText<v1::Scene>(more));
  return scene;
}

// x = cos(t).
inline v1::Scene Oscillator(const std::string& more = "") {
  return SceneOf(R"(
      parameters { name: "k" value { expression: "1" } }
      equations: "x'' = -k*x"
      initial { name: "x" value: "1" }
      integrator { dt: "0.001" }
      time { until: "10" })",
                 more);
}

// Chaotic, so that a single wrong bit shows.
inline v1::Scene Lorenz(const std::string& more = "") {
  return SceneOf(R"(
      equations: ["x' = 10*y - 10*x", "y' = x*(28 - z) - y", "z' = x*y - 8/3*z"]
      initial [{ name: "x" value: "1" }, { name: "y" value: "1" }, { name: "z" value: "1" }])",
                 more);
}

// Infinite at t = 1.
inline v1::Scene BlowUp(const std::string& more = "") {
  return SceneOf(R"(
      equations: "height' = height^2"
      initial { name: "height" value: "1" }
      time { until: "2" })",
                 more);
}

// A row of 300,001 numbers, which is larger than a chunk. u[i] = i*t.
inline v1::Scene Wide() {
  return SceneOf(R"(
      equations: "u[i]' = i for i in 1..300000"
      initial { name: "u[i]" value: "0" }
      integrator { method: "euler" dt: "0.5" }
      time { until: "1" every: "1" })",
                 "");
}

// The best `k` is (pi/3)^2.
inline v1::Scene Tuning(const std::string& more = "") {
  v1::Scene scene =
      Oscillator(R"(time { until: "1" } optimize { vary { name: "k" } minimize: "(x - 0.5)^2" })");
  scene.MergeFrom(FromText<v1::Scene>(more));
  return scene;
}

inline constexpr double kBestStiffness = 1.0966227112321508;

// Makes a scene take longer than any test.
inline constexpr char kEndless[] = R"(time { until: "1e9" })";

}  // namespace hooke::server
