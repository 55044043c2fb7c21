#include "mixture.h"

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

// Each row's choices, best first. The weights are not made to sum to one. A NaN spreads to all of a row's.
std::vector<Choice> route(const Mixture& op) {
  const int experts = static_cast<int>(op.down.size());
  std::vector<Choice> choices;
  std::vector<int> left(experts);
  for (int row = 0; row < op.rows; ++row) {
    const float* scores = op.scores + size_t(row) * experts;
    const float top = *std::max_element(scores, scores + experts);
    float total = 0;
    for (int expert = 0; expert < experts; ++expert) total += std::exp(scores[expert] - top);
    std::iota(left.begin(), left.end(), 0);
    for (auto next = left.begin(); next != left.begin() + op.chosen; ++next) {
      std::iter_swap(next, std::max_element(next, left.end(), [&](int a, int b) { return scores[a] < scores[b]; }));
      choices.push_back({*next, std::exp(scores[*next] - top) / total, 0});
    }
  }
  return choices;
}

}  // namespace

void mix(Pool& pool, const Kernels& kernels, const Mixture& op) {
  const size_t experts = op.down.size(), width = op.down[0].outputs, inner = op.down[0].inputs;
  std::vector<Choice> choices = route(op);
  std::vector<int> starts(experts + 1), sources(choices.size());
  for (const Choice& choice : choices) ++starts[choice.expert + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  for (size_t i = 0; i < choices.size(); ++i) {
    choices[i].place = next[choices[i].expert]++;
    sources[choices[i].place] = static_cast<int>(i) / op.chosen;
  }

  std::vector<Linear> ups, downs;
  for (size_t expert = 0; expert < experts; ++expert) {
    const int start = starts[expert], rows = starts[expert + 1] - start;
    if (!rows) continue;
    float* hidden = op.hidden + start * inner;
    ups.push_back({op.x, rows, &op.gate_up[expert], nullptr, nullptr, hidden, sources.data() + start});
    downs.push_back({hidden, rows, &op.down[expert], nullptr, nullptr, op.results + start * width});
  }
  kernels.linear(pool, ups.data(), static_cast<int>(ups.size()));
  kernels.linear(pool, downs.data(), static_cast<int>(downs.size()));

  pool.run(op.rows, [&](int row, int) {
    float* out = op.out + row * width;
    std::copy_n(op.residual + row * width, width, out);
    for (int rank = 0; rank < op.chosen; ++rank) {
      const Choice choice = choices[size_t(row) * op.chosen + rank];
      const float* result = op.results + choice.place * width;
      for (size_t i = 0; i < width; ++i) out[i] += choice.weight * result[i];
    }
  });
}

}  // namespace pagerush
