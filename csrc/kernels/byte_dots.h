// int8 dot products. Targets differ in how many bytes they sum at once, and all arrive at the same integers.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr int kGroupWords = kGroup / 4;

// Adds the products of kWords words of each input, from `first` on, and as many rows of weights.
// Until `in_rows`, the sums are in an order of the target's own, so they must all start equal.
template <int kWords, int kRows, class Group>
inline void add_products(PanelWords (&sums)[kRows], const Group* inputs, int first, const int32_t* weights) {
#ifdef PAGERUSH_SQUARE_DOTS
  constexpr int kPaired = kRows / 2 * 2;
  PAGERUSH_UNROLL
  for (int word = 0; word < kWords; word += 2) {
    const PanelWords a = load_panel(weights + word * kPanel), b = load_panel(weights + (word + 1) * kPanel);
    PAGERUSH_UNROLL
    for (int row = 0; row < kPaired; row += 2) {
      const int32_t *x = inputs[row].words + first + word, *y = inputs[row + 1].words + first + word;
      add_square_dots(sums[row].left, sums[row + 1].left, a.left, b.left, x, y);
      add_square_dots(sums[row].right, sums[row + 1].right, a.right, b.right, x, y);
    }
  }
#else
  constexpr int kPaired = 0;
#endif
  PAGERUSH_UNROLL
  for (int word = 0; word < kWords; ++word, weights += kPanel) {
    const PanelWords line = load_panel(weights);
    PAGERUSH_UNROLL
    for (int row = kPaired; row < kRows; ++row) {
      sums[row] = add_dot_bytes(sums[row], line, inputs[row].words[first + word]);
    }
  }
}

template <int kRows>
inline void in_rows([[maybe_unused]] PanelWords (&sums)[kRows]) {
#ifdef PAGERUSH_SQUARE_DOTS
  PAGERUSH_UNROLL
  for (int row = 0; row + 1 < kRows; row += 2) {
    unsquare(sums[row].left, sums[row + 1].left);
    unsquare(sums[row].right, sums[row + 1].right);
  }
#endif
}

// A wide dot product sums all four bytes of a word, which would mix the two strands (see quantize.h). On those
// targets this moves the second strand into the group's first eight words, and the first strand into the rest.
inline void part_strands([[maybe_unused]] int32_t* words) {
  if constexpr (kWideDots) {
    const Words a = load(words), b = load(words + kLanes), low = splat(0xFFFF);
    store(words, bit_or(shift_right<16>(a), shift_left<16>(shift_right<16>(b))));
    store(words + kLanes, bit_or(bit_and(a, low), shift_left<16>(b)));
  }
}

// With wide dots, the first strand is summed in a word's low half while its high half holds the second strand's sum.
// This bias keeps the low half positive, so that it never borrows from the high half.
constexpr int32_t kNoBorrow = kWideDots ? 0x8000 : 0;

// Packs the starting values of the two strands' sums into one word.
inline int32_t strand_starts(int32_t first, int32_t second) {
  return static_cast<int32_t>((kWideDots ? uint32_t(first) + kNoBorrow : uint32_t(first) & 0xFFFF) + (uint32_t(second) << 16));
}

// Calls body(row, half, sums) for a group, with the sum of one strand in each half of a word.
template <int kRows, class Group, class Body>
inline void sum_by_strand(const Group* inputs, const int32_t* weights, const Body& body) {
  constexpr int kHalf = kGroupWords / 2;
  PanelWords sums[kRows];
  PAGERUSH_UNROLL
  for (int row = 0; row < kRows; ++row) sums[row] = splat_panel(kWideDots ? 0 : inputs[row].start);
  add_products<kHalf>(sums, inputs, 0, weights);
  if constexpr (kWideDots) {
    PAGERUSH_UNROLL
    for (int row = 0; row < kRows; ++row) sums[row] = to_high_halves(sums[row]);
  }
  add_products<kHalf>(sums, inputs, kHalf, weights + kHalf * kPanel);
  in_rows(sums);
  PAGERUSH_UNROLL
  for (int row = 0; row < kRows; ++row) {
    PAGERUSH_UNROLL
    for (int half = 0; half < 2; ++half) {
      const Words both = half_of(sums[row], half);
      body(row, half, kWideDots ? bit_xor(add(both, splat(inputs[row].start)), splat(kNoBorrow)) : both);
    }
  }
}

}  // namespace pagerush::PAGERUSH_TARGET
