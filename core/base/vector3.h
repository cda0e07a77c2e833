// Vectors, rotations and symmetric tensors in space, over numbers or expressions.
#pragma once

#include <array>

namespace hooke {

template <typename T>
struct Vec3 {
  T& operator[](int axis) { return entries[axis]; }
  const T& operator[](int axis) const { return entries[axis]; }

  friend Vec3 operator+(const Vec3& a, const Vec3& b) {
    return {{a[0] + b[0], a[1] + b[1], a[2] + b[2]}};
  }
  friend Vec3 operator-(const Vec3& a, const Vec3& b) {
    return {{a[0] - b[0], a[1] - b[1], a[2] - b[2]}};
  }
  friend Vec3 operator*(const T& k, const Vec3& a) { return {{k * a[0], k * a[1], k * a[2]}}; }
  Vec3& operator+=(const Vec3& b) { return *this = *this + b; }

  friend T Dot(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
  friend Vec3 Cross(const Vec3& a, const Vec3& b) {
    return {{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]}};
  }

  std::array<T, 3> entries = {};
};

template <typename T>
struct Quaternion {
  // 0 is w, and 1 to 3 are x, y and z.
  T& operator[](int k) { return k == 0 ? w : v[k - 1]; }
  const T& operator[](int k) const { return k == 0 ? w : v[k - 1]; }

  friend Quaternion operator*(const Quaternion& a, const Quaternion& b) {
    return {a.w * b.w - Dot(a.v, b.v), a.w * b.v + b.w * a.v + Cross(a.v, b.v)};
  }
  friend Quaternion operator*(const T& k, const Quaternion& q) { return {k * q.w, k * q.v}; }

  T SquaredLength() const { return w * w + Dot(v, v); }
  Quaternion Conjugate() const { return {w, T(-1) * v}; }
  // Its length, which must not be 0, has no bearing on the result.
  Vec3<T> Rotate(const Vec3<T>& a) const {
    const Vec3<T> across = Cross(v, a);
    return a + (T(2) / SquaredLength()) * (w * across + Cross(v, across));
  }

  T w = 1;
  Vec3<T> v;
};

template <typename T>
struct Symmetric3 {
  static constexpr int kEntries = 6;

  // The diagonal comes first, and then the entries that leave out x, y and z.
  const T& At(int row, int column) const { return entries[row == column ? row : 6 - row - column]; }

  friend Vec3<T> operator*(const Symmetric3& m, const Vec3<T>& a) {
    Vec3<T> product;
    for (int row = 0; row < 3; ++row)
      product[row] = m.At(row, 0) * a[0] + m.At(row, 1) * a[1] + m.At(row, 2) * a[2];
    return product;
  }

  T Cofactor(int row, int column) const {
    const int r = (row + 1) % 3;
    const int c = (column + 1) % 3;
    return At(r, c) * At((r + 1) % 3, (c + 1) % 3) - At(r, (c + 1) % 3) * At((r + 1) % 3, c);
  }
  T Determinant() const {
    return At(0, 0) * Cofactor(0, 0) + At(0, 1) * Cofactor(0, 1) + At(0, 2) * Cofactor(0, 2);
  }

  std::array<T, kEntries> entries = {};
};

}  // namespace hooke
