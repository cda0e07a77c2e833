// The right-hand sides that the peers compile in. A Jacobian is filled as d[column][row], and
// starts as zeros.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace hooke::peers {

inline constexpr std::array<double, 28> kPleiadesStart = {
    3, 3, -1, -3, 2, -2,   2,    3, -3, 2, 0,     0, -4, 4,
    0, 0, 0,  0,  0, 1.75, -1.5, 0, 0,  0, -1.25, 1, 0,  0};
inline constexpr double kPleiadesEnd = 3;
inline constexpr std::array<double, 3> kRoberStart = {1, 0, 0};
inline constexpr double kRoberEnd = 1e11;
inline constexpr std::array<double, 8> kHiresStart = {1, 0, 0, 0, 0, 0, 0, 0.0057};
inline constexpr double kHiresEnd = 321.8122;

// Each pair is visited once.
inline void Gravity(const double* s, double* rate) {
  constexpr ptrdiff_t kStars = 7;
  std::array<double, kStars> ax = {};
  std::array<double, kStars> ay = {};
  for (int i = 0; i < kStars; ++i) {
    for (int j = i + 1; j < kStars; ++j) {
      const double dx = s[j] - s[i];
      const double dy = s[kStars + j] - s[kStars + i];
      const double squared = dx * dx + dy * dy;
      const double inverse_cube = 1 / (squared * std::sqrt(squared));
      ax[i] += (j + 1) * dx * inverse_cube;
      ay[i] += (j + 1) * dy * inverse_cube;
      ax[j] -= (i + 1) * dx * inverse_cube;
      ay[j] -= (i + 1) * dy * inverse_cube;
    }
  }
  std::copy_n(s + 2 * kStars, 2 * kStars, rate);
  std::copy(ax.begin(), ax.end(), rate + 2 * kStars);
  std::copy(ay.begin(), ay.end(), rate + 3 * kStars);
}

inline void Rober(const double* y, double* f) {
  f[0] = -0.04 * y[0] + 1e4 * y[1] * y[2];
  f[2] = 3e7 * y[1] * y[1];
  f[1] = -f[0] - f[2];
}

inline void RoberJacobian(const double* y, double** d) {
  d[0][0] = -0.04;
  d[1][0] = 1e4 * y[2];
  d[2][0] = 1e4 * y[1];
  d[1][2] = 6e7 * y[1];
  for (int c = 0; c < 3; ++c) d[c][1] = -d[c][0] - d[c][2];
}

inline void Hires(const double* y, double* f) {
  f[0] = -1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007;
  f[1] = 1.71 * y[0] - 8.75 * y[1];
  f[2] = -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4];
  f[3] = 8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3];
  f[4] = -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6];
  f[5] = -280 * y[5] * y[7] + 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6];
  f[6] = 280 * y[5] * y[7] - 1.81 * y[6];
  f[7] = -f[6];
}

inline void HiresJacobian(const double* y, double** d) {
  d[0][0] = -1.71, d[1][0] = 0.43, d[2][0] = 8.32;
  d[0][1] = 1.71, d[1][1] = -8.75;
  d[2][2] = -10.03, d[3][2] = 0.43, d[4][2] = 0.035;
  d[1][3] = 8.32, d[2][3] = 1.71, d[3][3] = -1.12;
  d[4][4] = -1.745, d[5][4] = 0.43, d[6][4] = 0.43;
  d[3][5] = 0.69, d[4][5] = 1.71, d[5][5] = -280 * y[7] - 0.43, d[6][5] = 0.69,
  d[7][5] = -280 * y[5];
  d[5][6] = 280 * y[7], d[6][6] = -1.81, d[7][6] = 280 * y[5];
  for (int c = 5; c < 8; ++c) d[c][7] = -d[c][6];
}

}  // namespace hooke::peers
