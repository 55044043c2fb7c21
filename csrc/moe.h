// Mixture of experts (MoE): each row goes through the top_k SwiGLU experts with the highest router logits.
#pragma once

#include <vector>

#include "kernels.h"

namespace pagerush {

// out = residual + the sum, over a row's chosen experts, of softmax(router_logits) * down(gate_up(x))
struct Moe {
  const float* x;              // [rows, hidden_size]
  const float* router_logits;  // [rows, experts]
  const float* residual;       // [rows, hidden_size]
  int rows, top_k;
  const std::vector<Matrix>&gate_up, &down;
  float* hidden;   // room for [rows * top_k, intermediate_size]
  float* results;  // room for [rows * top_k, hidden_size]
  float* out;      // [rows, hidden_size]
};

// Rows are grouped by expert, so that each expert's weights are read once.
void run_moe(Pool& pool, const Kernels& kernels, const Moe& op);

}  // namespace pagerush
