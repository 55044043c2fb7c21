// The vector layer in plain C++. It defines what each operation means; other targets give the same names.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

// Marks the loops whose unrolling keeps a tile's sums in registers. Here that would only slow the compiler.
#define PAGERUSH_UNROLL

namespace pagerush::portable {

constexpr int kLanes = 8;
constexpr int kTileRows = 6;  // a multiple of 6, so that each number of passes divides it
constexpr bool kSignedWeights = false;  // see add_dot_bytes

struct Floats {
  float lane[kLanes];
};
// Eight 32-bit words, each of which can also be read as two 16-bit halves or four bytes.
struct Words {
  int32_t lane[kLanes];
};

template <class Vector, class Lane>
inline Vector each(const Lane& lane) {
  Vector out;
  for (int i = 0; i < kLanes; ++i) out.lane[i] = lane(i);
  return out;
}

template <class To, class From>
inline To bits_as(const From& from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

inline Floats splat(float x) { return each<Floats>([&](int) { return x; }); }
inline Words splat(int32_t x) { return each<Words>([&](int) { return x; }); }
inline Floats load(const float* p) { return each<Floats>([&](int i) { return p[i]; }); }
inline Words load(const int32_t* p) { return each<Words>([&](int i) { return p[i]; }); }
inline Words load_halves(const uint16_t* p) { return each<Words>([&](int i) { return int32_t{p[i]}; }); }
inline void store(float* p, Floats a) { std::memcpy(p, &a, sizeof a); }
inline void store(int32_t* p, Words a) { std::memcpy(p, &a, sizeof a); }

inline Floats add(Floats a, Floats b) { return each<Floats>([&](int i) { return a.lane[i] + b.lane[i]; }); }
inline Floats sub(Floats a, Floats b) { return each<Floats>([&](int i) { return a.lane[i] - b.lane[i]; }); }
inline Floats mul(Floats a, Floats b) { return each<Floats>([&](int i) { return a.lane[i] * b.lane[i]; }); }
inline Floats div(Floats a, Floats b) { return each<Floats>([&](int i) { return a.lane[i] / b.lane[i]; }); }
inline Floats mul_add(Floats a, Floats b, Floats c) { return add(mul(a, b), c); }
inline Floats abs(Floats a) { return each<Floats>([&](int i) { return std::fabs(a.lane[i]); }); }
inline Floats sqrt(Floats a) { return each<Floats>([&](int i) { return std::sqrt(a.lane[i]); }); }
// If either is NaN, max and min give b.
inline Floats max(Floats a, Floats b) {
  return each<Floats>([&](int i) { return a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i]; });
}
inline Floats min(Floats a, Floats b) {
  return each<Floats>([&](int i) { return a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i]; });
}
// Bit i is set if lane i of a is greater than that of b.
inline uint32_t greater_lanes(Floats a, Floats b) {
  uint32_t bits = 0;
  for (int i = 0; i < kLanes; ++i) bits |= uint32_t{a.lane[i] > b.lane[i]} << i;
  return bits;
}
// Lane i of the result is lane i ^ kDistance, for a power of two below kLanes.
template <int kDistance>
inline Floats swap(Floats a) {
  return each<Floats>([&](int i) { return a.lane[i ^ kDistance]; });
}
inline float first(Floats a) { return a.lane[0]; }

inline Floats as_floats(Words a) { return bits_as<Floats>(a); }
inline Words as_words(Floats a) { return bits_as<Words>(a); }
inline Floats to_floats(Words a) { return each<Floats>([&](int i) { return static_cast<float>(a.lane[i]); }); }
// To the nearest integer, ties to even, for magnitudes below 2^22. Adding 1.5 * 2^23 leaves it in the low bits.
inline Words round(Floats a) {
  return each<Words>([&](int i) { return static_cast<int32_t>(bits_as<uint32_t>(a.lane[i] + 12582912.0f) - 0x4B400000u); });
}
template <int kBits>
inline Words shift_left(Words a) {
  return each<Words>([&](int i) { return static_cast<int32_t>(static_cast<uint32_t>(a.lane[i]) << kBits); });
}
template <int kBits>
inline Words shift_right(Words a) {
  return each<Words>([&](int i) { return static_cast<int32_t>(static_cast<uint32_t>(a.lane[i]) >> kBits); });
}
inline Words add(Words a, Words b) {
  return each<Words>([&](int i) {
    return static_cast<int32_t>(static_cast<uint32_t>(a.lane[i]) + static_cast<uint32_t>(b.lane[i]));
  });
}
inline Words max(Words a, Words b) {
  return each<Words>([&](int i) { return a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i]; });
}
inline Words bit_xor(Words a, Words b) { return each<Words>([&](int i) { return a.lane[i] ^ b.lane[i]; }); }
inline Words bit_and(Words a, Words b) { return each<Words>([&](int i) { return a.lane[i] & b.lane[i]; }); }
inline Words bit_or(Words a, Words b) { return each<Words>([&](int i) { return a.lane[i] | b.lane[i]; }); }

// Store values that fit in the narrower type, in order.
inline void store_narrow(int16_t* p, Words a, Words b) {
  for (int i = 0; i < kLanes; ++i) {
    p[i] = static_cast<int16_t>(a.lane[i]);
    p[kLanes + i] = static_cast<int16_t>(b.lane[i]);
  }
}
inline void store_narrow(int8_t* p, Words a, Words b, Words c, Words d) {
  const Words all[] = {a, b, c, d};
  for (int i = 0; i < 4 * kLanes; ++i) p[i] = static_cast<int8_t>(all[i / kLanes].lane[i % kLanes]);
}

template <class T>
struct Halves {
  T half[2 * kLanes];
};

// Per word: the sum of the products of the signed halves.
inline Words dot_halves(Words a, Words b) {
  const auto x = bits_as<Halves<int16_t>>(a), y = bits_as<Halves<int16_t>>(b);
  return each<Words>([&](int i) {
    return static_cast<int32_t>(static_cast<uint32_t>(x.half[2 * i] * y.half[2 * i]) +
                                static_cast<uint32_t>(x.half[2 * i + 1] * y.half[2 * i + 1]));
  });
}
inline Words add_dot_halves(Words sum, Words a, Words b) { return add(sum, dot_halves(a, b)); }
// Per half: adds the products of a's two unsigned bytes and b's two signed bytes, wrapping around.
// The two products together must fit in a signed half. On a target with PAGERUSH_WIDE_DOTS it is per word, of four bytes,
// and on one with kSignedWeights a's bytes are signed too.
inline Words add_dot_bytes(Words sum, Words a, Words b) {
  auto total = bits_as<Halves<uint16_t>>(sum);
  const auto x = bits_as<Halves<uint16_t>>(a), y = bits_as<Halves<uint16_t>>(b);
  for (int i = 0; i < 2 * kLanes; ++i) {
    const int16_t low = static_cast<int16_t>(y.half[i] << 8) >> 8, high = static_cast<int16_t>(y.half[i]) >> 8;
    total.half[i] = static_cast<uint16_t>(total.half[i] + (x.half[i] & 255) * low + (x.half[i] >> 8) * high);
  }
  return bits_as<Words>(total);
}

// Two that keep the compiler from spilling, on the targets with 16-bit sums. The first returns p, whose loads then stay
// in their loop. The second keeps the stores before it from being put off.
inline const int32_t* opaque(const int32_t* p) { return p; }
inline void finish_stores() {}

inline void prefetch([[maybe_unused]] const void* p) {
#ifdef __GNUC__
  __builtin_prefetch(p);
#endif
}
inline void prefetch_to_l2(const void* p) { prefetch(p); }

}  // namespace pagerush::portable

#include "panel_dots.h"
