// What follows a GEMM tile's products: its scales, bias, activation and residual.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

class Epilogue {
 public:
  explicit Epilogue(const Linear& op) : op_(op), matrix_(*op.matrix) {}

  // Asks for what `finish` will read and write in one row.
  void fetch(int row, int panel) const {
    for (int column = 0; column < panel_outputs(); column += kLine / sizeof(float)) {
      prefetch(op_.out + offset(row, panel) + column);
      if (op_.residual) prefetch(op_.residual + offset(row, panel) + column);
    }
  }

  // Each stage covers the whole tile, so it branches once and the rows' dependency chains overlap.
  void finish(float (*sums)[kPanel], int first_row, int rows, int panel) const {
    const auto each_vector = [&](const auto& body) {
      for (int row = 0; row < rows; ++row) {
        store(sums[row], body(row, 0));
        store(sums[row] + kLanes, body(row, kLanes));
      }
    };
    const int passes = matrix_.passes;
    if (passes > 1) {
      each_vector([&](int row, int lane) {
        Floats sum = load(sums[row * passes] + lane);
        for (int pass = 1; pass < passes; ++pass) sum = add(sum, load(sums[row * passes + pass] + lane));
        return sum;
      });
    }
    const float *scales = matrix_.scales ? matrix_.scales + panel * kPanel : nullptr, *bias = matrix_.bias + panel * kPanel;
    const auto biased = [&](int row, int lane) {
      const Floats sum = load(sums[row] + lane);
      return add(scales ? mul(sum, load(scales + lane)) : sum, load(bias + lane));
    };
    const auto activated = [&](const auto& activation) {
      each_vector([&](int row, int lane) { return activation(biased(row, lane)); });
      write(first_row, rows, panel, [&](int row, int lane) { return load(sums[row] + lane); });
    };
    switch (matrix_.activation) {
      case Activation::kNone:
        return write(first_row, rows, panel, biased);
      case Activation::kSwiglu:
        return write(first_row, rows, panel, [&](int row, int) { return mul(silu(biased(row, 0)), biased(row, kLanes)); });
      case Activation::kGeluTanh:
        return activated([](Floats x) { return gelu_tanh(x); });
      case Activation::kGelu:
        return activated([](Floats x) { return gelu(x); });
      case Activation::kQuickGelu:
        return activated([](Floats x) { return quick_gelu(x); });
    }
  }

 private:
  int panel_outputs() const { return matrix_.activation == Activation::kSwiglu ? kLanes : kPanel; }
  size_t offset(int row, int panel) const { return size_t(row) * matrix_.outputs + panel * panel_outputs(); }

  template <class Value>
  void write(int first_row, int rows, int panel, const Value& value) const {
    const int width = matrix_.outputs, count = smaller(panel_outputs(), width - panel * panel_outputs());
    for (int lane = 0; lane < count; lane += kLanes) {
      float* out = op_.out + offset(first_row, panel) + lane;
      const float* residual = op_.residual ? op_.residual + offset(first_row, panel) + lane : nullptr;
      for (int row = 0, at = 0; row < rows; ++row, at += width) {
        const Floats values = value(row, lane);
        if (lane + kLanes <= count) {
          store(out + at, residual ? add(values, load(residual + at)) : values);
          continue;
        }
        float lanes[kLanes];
        store(lanes, values);
        for (int i = 0; i < count - lane; ++i) out[at + i] = residual ? lanes[i] + residual[at + i] : lanes[i];
      }
    }
  }

  const Linear op_;
  const Matrix matrix_;
};

}  // namespace pagerush::PAGERUSH_TARGET
