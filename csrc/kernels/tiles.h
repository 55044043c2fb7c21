// The GEMM microkernels for float32, bfloat16 and int16 weights.
#pragma once

#include "attention_formats.h"
#include "tile.h"

namespace pagerush::PAGERUSH_TARGET {

template <Format kFormat>
struct FloatTiles {
  using Ahead = Lookahead;
  struct Group {
    float values[kGroup];
  };

  static constexpr int kLineBytes = kPanel * (kFormat == Format::kFloat32 ? 4 : 2);  // of one input's weights

  static void prepare(const float* x, const Matrix&, Group* out) { memcpy(out, x, sizeof(Group)); }

  static FloatAttention::Panel read(const std::byte* line) {
    if constexpr (kFormat == Format::kFloat32) {
      return FloatAttention::read(reinterpret_cast<const float*>(line));
    } else {
      const Words both = load(reinterpret_cast<const int32_t*>(line));
      return {as_floats(shift_left<16>(both)), as_floats(bit_and(both, splat(int32_t(0xFFFF0000))))};
    }
  }

  template <int kRows>
  static void multiply(const Group* inputs, const std::byte* panel, int groups, const Matrix&, Lookahead& ahead,
                       TileSums& out) {
    Floats sums[kRows][2];
    PAGERUSH_UNROLL
    for (int row = 0; row < kRows; ++row) {
      sums[row][0] = load(out[row]);
      sums[row][1] = load(out[row] + kLanes);
    }
    for (; groups > 0; --groups, inputs += kTileRows) {
      ahead.advance();
      for (int k = 0; k < kGroup; ++k, panel += kLineBytes) {
        const auto [left, right] = read(panel);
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

// int16 GEMM: 1.5 times as fast as float32, with a relative error of about 1e-4. Each group of weights and each group
// of activations is scaled to a Euclidean norm of at most 32,000, so by Cauchy-Schwarz their dot product fits in an
// int32. A panel is stored as [pair of inputs][column].
struct Int16Tiles {
  using Ahead = Lookahead;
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

}  // namespace pagerush::PAGERUSH_TARGET
