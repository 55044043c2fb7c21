// The GEMM microkernels: a tile of up to kTileRows rows of input times one panel of kPanel weight columns.
// Each weight format has `prepare`, which converts one group of activations, and `multiply`, which adds the tile's
// product over some groups to its sums.
#pragma once

#include "attention_formats.h"
#include "quantize.h"

namespace pagerush::PAGERUSH_TARGET {

// Fetches the next panel a few lines at a time, so that reading memory overlaps with arithmetic.
struct Lookahead {
  const std::byte* next;
  int lines;

  void advance() {
    for (int line = 0; line < lines; ++line, next += kLine) prefetch(next);
  }
};

using TileSums = float[kTileRows][kPanel];

template <Format kFormat>
struct FloatTiles {
  struct Group {
    float values[kGroup];
  };

  static void prepare(const float* x, const Matrix&, Group* out) { memcpy(out, x, sizeof(Group)); }

  template <int kRows>
  static void multiply(const Group* inputs, const std::byte* panel, int groups, const Matrix&, Lookahead& ahead,
                       TileSums& out) {
    constexpr int kRowBytes = kPanel * (kFormat == Format::kFloat32 ? 4 : 2);
    Floats sums[kRows][2];
    PAGERUSH_UNROLL
    for (int row = 0; row < kRows; ++row) {
      sums[row][0] = load(out[row]);
      sums[row][1] = load(out[row] + kLanes);
    }
    for (; groups > 0; --groups, inputs += kTileRows) {
      ahead.advance();
      for (int k = 0; k < kGroup; ++k, panel += kRowBytes) {
        Floats left, right;
        if constexpr (kFormat == Format::kFloat32) {
          left = load(reinterpret_cast<const float*>(panel));
          right = load(reinterpret_cast<const float*>(panel) + kLanes);
        } else {
          const Words both = load(reinterpret_cast<const int32_t*>(panel));
          left = as_floats(shift_left<16>(both));
          right = as_floats(bit_and(both, splat(int32_t(0xFFFF0000))));
        }
        PAGERUSH_UNROLL
        for (int row = 0; row < kRows; ++row) {
          const Floats x = splat(inputs[row].values[k]);
          sums[row][0] = mul_add(left, x, sums[row][0]);
          sums[row][1] = mul_add(right, x, sums[row][1]);
        }
      }
    }
    PAGERUSH_UNROLL
    for (int row = 0; row < kRows; ++row) {
      store(out[row], sums[row][0]);
      store(out[row] + kLanes, sums[row][1]);
    }
  }
};

template <int kRows>
inline void clear(TileSums& out) {
  PAGERUSH_UNROLL
  for (int row = 0; row < kRows; ++row) {
    store(out[row], splat(0.0f));
    store(out[row] + kLanes, splat(0.0f));
  }
}

// int16 GEMM: 1.5 times as fast as float32, with a relative error of about 1e-4. Each group of weights and each group
// of activations is scaled to a Euclidean norm of at most 32,000, so by Cauchy-Schwarz their dot product fits in an
// int32. A panel is stored as [pair of inputs][column].
struct Int16Tiles {
  struct Group {
    int16_t values[kGroup];
    float scale;
  };

  static void prepare(const float* x, const Matrix&, Group* out) {
    out->scale = IntegerAttention::convert_key(x, kGroup, out->values);
  }

  template <int kRows>
  static void multiply(const Group* inputs, const std::byte* panel, int groups, const Matrix&, Lookahead& ahead,
                       TileSums& out) {
    const auto* weights = reinterpret_cast<const int32_t*>(panel);
    for (; groups > 0; --groups, inputs += kTileRows) {
      ahead.advance();
      PanelWords sums[kRows];
      PAGERUSH_UNROLL
      for (int row = 0; row < kRows; ++row) sums[row] = splat_panel(0);
      PAGERUSH_UNROLL
      for (int word = 0; word < kGroup / 2; ++word, weights += kPanel) {
        const PanelWords line = load_panel(weights);
        PAGERUSH_UNROLL
        for (int row = 0; row < kRows; ++row) {
          int32_t pair;
          memcpy(&pair, inputs[row].values + 2 * word, sizeof pair);
          sums[row] = add_dot_halves(sums[row], line, pair);
        }
      }
      PAGERUSH_UNROLL
      for (int row = 0; row < kRows; ++row) {
        PAGERUSH_UNROLL
        for (int half = 0; half < 2; ++half) {
          float* total = out[row] + half * kLanes;
          store(total, mul_add(to_floats(half_of(sums[row], half)), splat(inputs[row].scale), load(total)));
        }
      }
    }
  }
};

struct Int8Tiles {
  using Group = QuantizedGroup;

  // With two passes, the rounding error of the first is quantised too, and multiplied as an extra row of the tile.
  static void prepare(const float* x, const Matrix& matrix, Group* out) {
    if (matrix.passes == 1) {
      quantize_activations(x, activation_length(1), out[0], nullptr);
    } else {
      float remainder[kGroup];
      quantize_activations(x, activation_length(2), out[0], remainder);
      quantize_activations(remainder, activation_length(2), out[1], nullptr);
    }
    for (int pass = 0; pass < matrix.passes; ++pass) part_strands(out[pass].words);
  }

  template <int kRows>
  static void multiply(const Group* inputs, const std::byte* panel, int groups, const Matrix&, Lookahead& ahead,
                       TileSums& out) {
    const auto* weights = reinterpret_cast<const int32_t*>(panel);
    for (; groups > 0; --groups, inputs += kTileRows) {
      ahead.advance();
      const int32_t* multiples = weights + kGroupWords * kPanel;
      // Scaling one group's sums among the next group's multiplications takes assembly, and gains only 3% of this loop.
      sum_by_strand<kRows>(inputs, weights, [&](int row, int half, Words strands) {
        const Floats wide = to_floats(dot_halves(strands, load(multiples + half * kLanes)));
        float* total = out[row] + half * kLanes;
        store(total, mul_add(wide, splat(inputs[row].scale), load(total)));
      });
      weights = multiples + kPanel;
    }
  }
};

}  // namespace pagerush::PAGERUSH_TARGET
