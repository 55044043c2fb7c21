// Routed experts: each row goes through the few SwiGLU networks that score highest for it.
#pragma once

#include <vector>

#include "kernels.h"

namespace pagerush {

// out = residual + the sum, over a row's chosen experts, of softmax(scores) * down(gate_up(x))
struct Mixture {
  const float* x;         // [rows, width]
  const float* scores;    // [rows, experts]
  const float* residual;  // [rows, width]
  int rows, chosen;
  const std::vector<Matrix>&gate_up, &down;
  float* hidden;   // room for [rows * chosen, an expert's width]
  float* results;  // room for [rows * chosen, width]
  float* out;      // [rows, width]
};

// Rows are grouped by expert, so that each expert's weights are read once.
void mix(Pool& pool, const Kernels& kernels, const Mixture& op);

}  // namespace pagerush
