// LayerNorm and RMSNorm.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

inline void normalize_row(const Norm& norm, const float* x, int width, float* out) {
  const int whole = width / kLanes * kLanes;
  if (norm.centred) {
    Floats sums = splat(0.0f);
    for (int i = 0; i < whole; i += kLanes) sums = add(sums, load(x + i));
    float sum = sum_lanes(sums);
    for (int i = whole; i < width; ++i) sum += x[i];
    const float mean = sum / width;
    for (int i = 0; i < width; ++i) out[i] = x[i] - mean;
    x = out;
  }
  const float scale = 1 / sqrtf(dot(x, x, width) / width + norm.epsilon);
  for (int i = 0; i < width; ++i) out[i] = x[i] * scale * norm.weight[i];
  if (norm.bias) {
    for (int i = 0; i < width; ++i) out[i] += norm.bias[i];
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
