#include "moe.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pagerush {
namespace {

struct Choice {
  int expert;
  float weight;
  int place;  // among all choices, once they are sorted by expert
};

// Each row's choices, highest logit first. The weights are not renormalised. One NaN logit makes all of them NaN.
std::vector<Choice> route(const Moe& op) {
  const int experts = static_cast<int>(op.down.size());
  std::vector<Choice> choices;
  std::vector<int> left(experts);
  for (int row = 0; row < op.rows; ++row) {
    const float* logits = op.router_logits + size_t(row) * experts;
    const float top = *std::max_element(logits, logits + experts);
    float total = 0;
    for (int expert = 0; expert < experts; ++expert) total += std::exp(logits[expert] - top);
    std::iota(left.begin(), left.end(), 0);
    for (auto next = left.begin(); next != left.begin() + op.top_k; ++next) {
      std::iter_swap(next, std::max_element(next, left.end(), [&](int a, int b) { return logits[a] < logits[b]; }));
      choices.push_back({*next, std::exp(logits[*next] - top) / total, 0});
    }
  }
  return choices;
}

}  // namespace

void run_moe(Pool& pool, const Kernels& kernels, const Moe& op) {
  const size_t experts = op.down.size(), hidden_size = op.down[0].outputs, intermediate_size = op.down[0].inputs;
  std::vector<Choice> choices = route(op);
  std::vector<int> starts(experts + 1), sources(choices.size());
  for (const Choice& choice : choices) ++starts[choice.expert + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  for (size_t i = 0; i < choices.size(); ++i) {
    choices[i].place = next[choices[i].expert]++;
    sources[choices[i].place] = static_cast<int>(i) / op.top_k;
  }

  std::vector<Linear> ups, downs;
  for (size_t expert = 0; expert < experts; ++expert) {
    const int start = starts[expert], rows = starts[expert + 1] - start;
    if (!rows) continue;
    float* hidden = op.hidden + start * intermediate_size;
    ups.push_back({op.x, rows, &op.gate_up[expert], nullptr, nullptr, hidden, sources.data() + start});
    downs.push_back({hidden, rows, &op.down[expert], nullptr, nullptr, op.results + start * hidden_size});
  }
  kernels.linear(pool, ups.data(), static_cast<int>(ups.size()));
  kernels.linear(pool, downs.data(), static_cast<int>(downs.size()));

  pool.run(op.rows, [&](int row, int) {
    float* out = op.out + row * hidden_size;
    std::copy_n(op.residual + row * hidden_size, hidden_size, out);
    for (int rank = 0; rank < op.top_k; ++rank) {
      const Choice choice = choices[size_t(row) * op.top_k + rank];
      const float* result = op.results + choice.place * hidden_size;
      for (size_t i = 0; i < hidden_size; ++i) out[i] += choice.weight * result[i];
    }
  });
}

}  // namespace pagerush
