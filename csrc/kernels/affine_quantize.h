// Quantises weights to scale * q + bias, in MLX's checkpoint format.
//
// A group's scale and bias start from its minimum and maximum. Rounding and a least-squares fit then alternate, which
// takes a tenth off the squared error of normal weights at 4 bits. The final q suit the scale and bias as stored.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr int kLargestGroup = 128;
constexpr int kFits = 4;

struct Line {
  float scale, bias;
};

inline float nearest_bfloat16(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  bits = (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000;
  memcpy(&x, &bits, sizeof x);
  return x;
}

inline Words nearest_qvalues(Floats x, const Line& line, float top) {
  const Floats q = mul(sub(x, splat(line.bias)), splat(line.scale > kTiny ? 1 / line.scale : 0));
  return round(min(max(q, splat(0.0f)), splat(top)));
}

inline Line fit_line(const float* x, int count, float top, bool narrow) {
  Floats lows = load(x), highs = lows, poison = splat(0.0f);
  for (int i = 0; i < count; i += kLanes) {
    lows = min(lows, load(x + i));
    highs = max(highs, load(x + i));
    poison = mul_add(load(x + i), splat(0.0f), poison);
  }
  if (sum_lanes(poison) != 0) return {NAN, NAN};  // a weight that is not finite must still show
  const float low = -max_lanes(sub(splat(0.0f), lows));
  Line line{(max_lanes(highs) - low) / top, low}, best{};
  float least = INFINITY;
  for (int fit = 0; fit < kFits; ++fit) {
    if (narrow) line = {nearest_bfloat16(line.scale), nearest_bfloat16(line.bias)};
    Floats qvalues = splat(0.0f), squares = qvalues, errors = qvalues, products = qvalues, squared_errors = qvalues;
    for (int i = 0; i < count; i += kLanes) {
      const Floats q = to_floats(nearest_qvalues(load(x + i), line, top));
      const Floats error = sub(load(x + i), mul_add(q, splat(line.scale), splat(line.bias)));
      qvalues = add(qvalues, q);
      squares = mul_add(q, q, squares);
      errors = add(errors, error);
      products = mul_add(q, error, products);
      squared_errors = mul_add(error, error, squared_errors);
    }
    const float squared_error = sum_lanes(squared_errors);
    if (fit > 0 && !(squared_error < least)) break;
    least = squared_error;
    best = line;
    // Regressing the errors on q gives the correction to the scale and the bias.
    const float sum = sum_lanes(qvalues), error = sum_lanes(errors), spread = sum_lanes(squares) - sum * sum / count;
    if (spread < 0.5f) break;
    const float slope = (sum_lanes(products) - sum * error / count) / spread;
    line = {line.scale + slope, line.bias + (error - slope * sum) / count};
  }
  return best;
}

inline void quantize(Pool& pool, const Quantize& op) {
  constexpr int kTaskRows = 16;
  const size_t row_groups = op.inputs / op.group, group_source = op.group * (op.format == Format::kFloat32 ? 4 : 2);
  const float top = (1 << op.bits) - 1;
  pool.run(ceil_div(op.rows, kTaskRows), [&](int task, int) {
    const size_t end = smaller(op.rows, (task + 1) * kTaskRows) * row_groups;
    for (size_t group = task * kTaskRows * row_groups; group < end; ++group) {
      float x[kLargestGroup] = {};
      widen(static_cast<const std::byte*>(op.weights) + group * group_source, op.format, op.group, x);
      const Line line = fit_line(x, op.group, top, op.narrow_scales);
      op.scales[group] = line.scale;
      op.biases[group] = line.bias;
      uint8_t* out = op.qvalues + group * (op.group / 8 * op.bits);
      for (int i = 0; i < op.group; i += kLanes) {
        int32_t qvalues[kLanes];
        store(qvalues, nearest_qvalues(load(x + i), line, top));
        for (int start = 0; start < kLanes; start += 8) {
          uint64_t eight = 0;
          for (int j = 0; j < 8; ++j) eight |= uint64_t(qvalues[start + j]) << j * op.bits;
          for (int byte = 0; byte < op.bits; ++byte) *out++ = static_cast<uint8_t>(eight >> 8 * byte);
        }
      }
    }
  });
}

}  // namespace pagerush::PAGERUSH_TARGET
