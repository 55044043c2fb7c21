// LayerNorm and RMSNorm.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

// The sum of x - centre, or of its squares. Four chains of additions hide their latency.
template <bool kSquares>
inline float sum_about(const float* x, int width, float centre) {
  Floats sums[4] = {splat(0.0f), splat(0.0f), splat(0.0f), splat(0.0f)};
  int i = 0;
  for (; i + 4 * kLanes <= width; i += 4 * kLanes) {
    PAGERUSH_UNROLL
    for (int v = 0; v < 4; ++v) {
      const Floats values = sub(load(x + i + v * kLanes), splat(centre));
      sums[v] = kSquares ? mul_add(values, values, sums[v]) : add(sums[v], values);
    }
  }
  float sum = sum_lanes(add(add(sums[0], sums[1]), add(sums[2], sums[3])));
  for (; i < width; ++i) sum += kSquares ? (x[i] - centre) * (x[i] - centre) : x[i] - centre;
  return sum;
}

inline void normalize_row(const Norm& norm, const float* x, int width, float* out) {
  const float mean = norm.centred ? sum_about<false>(x, width, 0) / width : 0;
  const float scale = 1 / sqrtf(sum_about<true>(x, width, mean) / width + norm.epsilon);
  if (norm.bias) {
    for (int i = 0; i < width; ++i) out[i] = (x[i] - mean) * scale * norm.weight[i] + norm.bias[i];
  } else {
    for (int i = 0; i < width; ++i) out[i] = (x[i] - mean) * scale * norm.weight[i];
  }
}

inline void normalize(Pool& pool, const Norm& norm, const float* x, int rows, int width, float* out) {
  constexpr int kTaskRows = 32;
  pool.run(ceil_div(rows, kTaskRows), [&](int task, int) {
    for (int row = task * kTaskRows; row < smaller(rows, (task + 1) * kTaskRows); ++row) {
      normalize_row(norm, x + size_t(row) * width, width, out + size_t(row) * width);
    }
  });
}

inline void normalize_heads(Pool& pool, const Attention& op, const Norm& queries, const Norm& keys, int rows) {
  constexpr int kTaskRows = 16;
  const size_t size = op.head_size, normed = op.heads + op.kv_heads, width = (normed + op.kv_heads) * size;
  pool.run(ceil_div(rows, kTaskRows), [&](int task, int) {
    for (int row = task * kTaskRows; row < smaller(rows, (task + 1) * kTaskRows); ++row) {
      const float* x = op.qkv + row * width;
      float* out = op.out + row * width;
      for (int head = 0; head < op.heads + op.kv_heads; ++head) {
        normalize_row(head < op.heads ? queries : keys, x + head * size, op.head_size, out + head * size);
      }
      memcpy(out + normed * size, x + normed * size, op.kv_heads * size * sizeof(float));
    }
  });
}

}  // namespace pagerush::PAGERUSH_TARGET
