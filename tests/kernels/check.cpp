// Runs every kernel of every target that this processor has, on awkward sizes, where Python cannot follow: under an
// emulator or a sanitiser. Each buffer has exactly its size, so that a stray access shows.
//
// Prints a line for each target and case: a digest of the result, and its distance from the portable target's.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "../../csrc/maps.h"
#include "../../csrc/memory.h"
#include "../../csrc/moe.h"

using namespace pagerush;
using Floats = std::vector<float>;

namespace {

class Bench {
 public:
  explicit Bench(const Kernels& kernels) : kernels_(kernels) {}

  Floats linear(Format format, int passes, int bits, int group, Activation activation) {
    const int inputs = group ? group * 3 : 200;
    // Rows that equal the weights meet the bound on the integer sums.
    const Floats weights = noise(42 * inputs), gain = noise(inputs), residual = noise(13 * 42);
    const Matrix matrix = pack(weights, inputs, format, passes, bits, group, activation);
    const Norm norm{gain.data(), gain.data(), 1e-5f, true};
    Floats all;
    for (const int rows : {1, 2, 3, 4, 5, 13}) {
      const Floats x(weights.begin(), weights.begin() + rows * inputs);
      Floats out(rows * matrix.outputs);
      const Linear op{x.data(), rows, &matrix, rows == 3 ? &norm : nullptr, residual.data(), out.data()};
      kernels_.linear(pool_, &op, 1);
      all.insert(all.end(), out.begin(), out.end());
    }
    return all;
  }

  // The outputs end in a strip of fewer panels, on every target.
  Floats sparse(Format format) {
    const int rows = 15, inputs = 200, outputs = 170;
    const Matrix matrix = pack(noise(outputs * inputs), inputs, format, 1, format == Format::kFloat32 ? 32 : 16, 0, Activation::kNone, true);
    Floats x = noise(rows * inputs), out(rows * outputs);
    for (size_t i = inputs; i < x.size(); ++i) x[i] *= i % 11 ? 1e-5f : 1;
    const Linear op{x.data(), rows, &matrix, nullptr, nullptr, out.data()};
    kernels_.linear(pool_, &op, 1);
    return out;
  }

  Floats moe() {
    std::vector<Matrix> ups, downs;
    for (int expert = 0; expert < 5; ++expert) {
      ups.push_back(pack(noise(48 * 70), 70, Format::kInt8, 2, 8, 0, Activation::kSwiglu));
      downs.push_back(pack(noise(70 * 24), 24, Format::kInt8, 2, 8, 0, Activation::kNone));
    }
    const Floats x = noise(7 * 70), scores = noise(7 * 5);
    Floats hidden(14 * 24), results(14 * 70), out(7 * 70);
    run_moe(pool_, kernels_, {x.data(), scores.data(), x.data(), 7, 2, ups, downs, hidden.data(), results.data(), out.data()});
    return out;
  }

  // Causal attention goes in steps through a window that wraps around its ring. The other is a square of 9 x 9.
  Floats attention(bool exact, int size, bool causal) {
    const Block cache(3 * 2 * head_block_bytes(size, exact));
    const Floats table = noise(17 * size);
    Floats all;
    int cached = 0;
    for (const int rows : causal ? std::vector<int>{50, 1, 23, 2, 30, 31, 29, 4, 30, 30} : std::vector<int>{81}) {
      const int heads = causal ? 6 : 2;
      const Floats qkv = noise(rows * (heads + 4) * size), turns = noise(rows * size / 2);
      Floats out(rows * heads * size);
      const Span span{cache.data(), cache.size() / 3, 0, rows, cached, causal ? Window{50, 20, 2} : Window{}};
      const float* turn = causal ? turns.data() : nullptr;
      const Grid grid = causal ? Grid{} : Grid{9, table.data(), table.data()};
      kernels_.attend(pool_, {qkv.data(), heads, 2, size, exact, causal, turn, turn, &span, 1, 0, out.data(), grid});
      all.insert(all.end(), out.begin(), out.end());
      cached += rows;
    }
    return all;
  }

  Floats stretches() {
    const int rows = 1030, size = 16;
    const Block cache(17 * head_block_bytes(size, false));
    const Floats qkv = noise(rows * 3 * size);
    Floats out(rows * size);
    const Span span{cache.data(), cache.size() / 17, 0, rows, 0};
    kernels_.attend(pool_, {qkv.data(), 1, 1, size, false, false, nullptr, nullptr, &span, 1, 0, out.data(), {}});
    return out;
  }

  Floats bytes(int rows) {
    const int heads = 2, size = 64;
    const size_t block = heads * head_block_bytes(size, false);
    const Block cache((rows + kBlockKeys - 1) / kBlockKeys * block);
    Floats qkv = noise(rows * 3 * heads * size), out(rows * heads * size);
    for (float& x : qkv) x *= 2;
    const Floats turns = noise(rows * size / 2);
    const Span span{cache.data(), block, 0, rows, 0};
    kernels_.attend(pool_, {qkv.data(), heads, heads, size, false, false, turns.data(), turns.data(), &span, 1, 0, out.data(), {}, true});
    return out;
  }

  // After a long prompt, the short steps are split by stretches of keys. One step crosses from a stretch to the next.
  Floats split_steps() {
    const int size = 16;
    const Block cache(9 * head_block_bytes(size, false));
    Floats all;
    int cached = 0;
    for (const int rows : {509, 7, 1}) {
      const Floats qkv = noise(rows * 4 * size);
      Floats out(rows * 2 * size);
      const Span span{cache.data(), cache.size() / 9, 0, rows, cached};
      kernels_.attend(pool_, {qkv.data(), 2, 1, size, false, true, nullptr, nullptr, &span, 1, 0, out.data(), {}});
      all.insert(all.end(), out.begin(), out.end());
      cached += rows;
    }
    return all;
  }

  Floats delta_rule() {
    const Floats gain = noise(16), rates(4, 0.5f), shifts = noise(4);
    Delta op{nullptr, 2, 4, 32, 16, nullptr, rates.data(), shifts.data(), {gain.data(), nullptr, 1e-5f, false}, nullptr, 1, nullptr};
    const Floats x = noise(7 * op.width()), taps = noise(kTaps * op.channels());
    const Floats source = noise(4 * 32 * 16 + (kTaps - 1 + 2) * op.width());
    Floats target(4 * 32 * 16 + (kTaps - 1 + 3) * op.width()), out(7 * 4 * 16);
    const DeltaSpan span{source.data(), target.data(), 0, 7, 2, 3};
    op.x = x.data(), op.taps = taps.data(), op.spans = &span, op.out = out.data();
    kernels_.delta_rule(pool_, op);
    out.insert(out.end(), target.begin(), target.end());
    return out;
  }

  Floats rows() {
    const Floats x = noise(70 * 64), gain = noise(67), table = noise(101 * 37);
    const Norm norm{gain.data(), nullptr, 1e-5f, false};
    Floats normed(66 * 67), gated(x.size()), heads(x.size()), out = noise(3 * 101);
    kernels_.normalize(pool_, norm, x.data(), 66, 67, normed.data());
    kernels_.gate(pool_, x.data(), x.data(), 70, 64, gated.data());
    kernels_.normalize_heads(pool_, {x.data(), 2, 1, 16, true, false, nullptr, nullptr, nullptr, 0, 0, heads.data(), {}}, norm, norm, 70);
    kernels_.rescore(pool_, {x.data(), 3, 37, 101, table.data(), Format::kFloat32, out.data()});
    for (const Floats& part : {normed, gated, heads}) out.insert(out.end(), part.begin(), part.end());
    return out;
  }

  // A strided 3 x 3 convolution, and then each kind of depthwise one, with gates, two filters and a residual.
  Floats convolutions(Format format) {
    // Compilers evaluate arguments in different orders, so a call draws random numbers in only one of them.
    const Map dense = blank(7, 11, 40), input = noisy(13, 21, 24);
    convolve(input, {3, 3, 2, 2, 1, 1}, {filter(format, Curve::kRelu, 3, 24, 40, 24)}, dense, false);
    const std::vector<Filter> pair{filter(format, Curve::kGelu, 1, 40, 52, 20), filter(format, Curve::kNone, 1, 52, 40, 52)};
    std::vector<Map> results{dense};
    for (const Footprint& footprint : {Footprint{3, 3, 1, 1, 1, 1}, {3, 3, 2, 2, 1, 1}, {7, 7, 1, 1, 3, 3}}) {
      results.push_back(footprint.down == 1 ? blank(7, 11, 40) : blank(4, 6, 40));
      convolve(dense, footprint, pair, results.back(), true);
    }
    return joined(results);
  }

  Floats resampling() {
    const MapKernels& maps = *kernels_.maps;
    const Map x = noisy(6, 10, 21), taps = noisy(3, 3, 21), large = noisy(7, 20, 21);
    const Map mean = blank(1, 1, 21), peaks = blank(6, 10, 21), pooled = blank(2, 5, 21);
    maps.mean(x, taps.data, taps.data, room<float>(9 * 21), mean.data);
    maps.max_pool(x, peaks);
    maps.mean_pool(x, pooled);
    maps.enlarge(x, mean.data, 2, 3, taps.data, large);
    return joined({mean, peaks, pooled, large});
  }

  Floats sequence() {
    const MapKernels& maps = *kernels_.maps;
    const int length = 51, classes = kClassChunk + 11;
    const Map attended = blank(1, length, 30), normed = blank(1, length, 30), chances = blank(1, length, 4);
    maps.attend(noisy(1, length, 90), 2, room<float>(31 * (length + kMostLanes)), attended);
    const Floats gain = noise(30), weights = noise(classes * 30), bias(classes);
    maps.normalize(attended, {gain.data(), gain.data(), 1e-5f, true}, normed);
    const Filter head = filter(Format::kFloat32, Curve::kNone, 1, 30, classes, 1);
    maps.pack(head, weights.data());
    std::fill_n(head.bias, classes, 0.0f);
    maps.classify({normed, &head, weights.data(), bias.data(), 4, room<int32_t>(4 * length), chances.data,
                   slack_after<int32_t>(kBlockPixels * head.pixel_words()), room<float>(kBlockPixels * kClassChunk)});
    return joined({attended, normed, chances});
  }

 private:
  Floats noise(size_t count) {
    Floats out(count);
    for (float& x : out) x = (static_cast<int>(random_() % 2001) - 1000) / 1000.0f;
    return out;
  }

  template <class T>
  T* room(size_t count) {
    return reinterpret_cast<T*>(blocks_.emplace_back(count * sizeof(T)).data());
  }

  template <class Word>
  Word* slack_after(size_t count) {
    return room<Word>(count + kSlackBytes / sizeof(Word));
  }

  Map blank(int height, int width, int channels) {
    const Map map{room<float>(height * width * channels), height, width, channels, channels};
    std::fill_n(map.data, height * width * channels, 0.0f);
    return map;
  }

  Map noisy(int height, int width, int channels) {
    const Map map = blank(height, width, channels);
    const Floats values = noise(height * width * channels);
    std::copy(values.begin(), values.end(), map.data);
    return map;
  }

  static Floats joined(const std::vector<Map>& maps) {
    Floats all;
    for (const Map& map : maps) all.insert(all.end(), map.data, map.at(map.height, 0));
    return all;
  }

  Filter filter(Format format, Curve curve, int side, int inputs, int outputs, int group) {
    const int lanes = kernels_.maps->lanes, columns = (outputs + lanes - 1) / lanes * lanes;
    Filter made{format, curve, side, side, inputs, outputs, format == Format::kFloat32 ? 1 : group, columns,
                nullptr, blank(1, 1, columns).data, blank(1, 1, columns).data, blank(1, 1, columns).data};
    made.words = reinterpret_cast<int32_t*>(blank(1, columns, int(made.column_words())).data);
    std::copy_n(noise(outputs).data(), outputs, made.bias);
    kernels_.maps->pack(made, noise(outputs * side * side * inputs).data());
    return made;
  }

  void convolve(const Map& x, Footprint footprint, const std::vector<Filter>& filters, const Map& out, bool depthwise) {
    Convolve op{};
    op.x = x, op.out = out, op.footprint = footprint, op.filters = filters.data(), op.count = int(filters.size());
    if (depthwise) {
      op.taps = noisy(footprint.height, footprint.width, x.channels).data;
      op.gates = op.taps_bias = noisy(1, 1, x.channels).data;
      op.residual = true;
    }
    int words = 0, columns = 0;
    for (const Filter& each : filters) words = std::max(words, each.pixel_words()), columns = std::max(columns, each.columns);
    if (op.is_padded()) op.padded = slack_after<int32_t>(op.padded_height() * op.padded_width() * filters[0].pixel_words());
    op.prepared = slack_after<int32_t>(kBlockPixels * words);
    op.between = room<float>(kBlockPixels * (columns + kMostLanes));
    op.spatial = room<float>(kSpatialPixels * x.channels);
    op.zeros = blank(1, 1, x.channels).data;
    kernels_.maps->convolve(op);
  }

  Matrix pack(const Floats& weights, int inputs, Format format, int passes, int bits, int group, Activation activation,
              bool sparse = false) {
    const int count = static_cast<int>(weights.size()) / inputs, halves = activation == Activation::kSwiglu ? 2 : 1;
    const int panel = kernels_.panel, outputs = count / halves, per_panel = panel / halves;
    const int panels = (outputs + per_panel - 1) / per_panel, columns = panels * panel, groups = (inputs + kGroup - 1) / kGroup;
    if (format == Format::kInt16 && kernels_.amx) format = Format::kBfloat16Pairs;
    const int run = format == Format::kInt8 && kernels_.wide_dots ? std::max(groups / passes, 1) : 1;
    const bool halved = group == 32 && (format == Format::kAffine || !kernels_.wide_dots);
    const auto column = [&](int row) { return row % outputs / per_panel * panel + row / outputs * per_panel + row % outputs % per_panel; };
    Matrix matrix{format, activation, passes, bits + bits % 2, halved ? 2 : 1, run, panel, inputs, outputs,
                  groups, panels, nullptr, nullptr, room<float>(columns), sparse};
    matrix.data = room<std::byte>(panels * matrix.groups * group_bytes(matrix));
    std::memset(matrix.bias, 0, columns * sizeof(float));
    for (int i = 0; i < count; ++i) matrix.bias[column(i)] = noise(1)[0];
    if (format == Format::kInt8 || format == Format::kInt16) matrix.scales = room<float>(columns);
    if (format == Format::kAffine) {
      const int parts = inputs / group, bytes = inputs / 8 * bits;
      const Quantize op{weights.data(), Format::kFloat32, count, inputs, bits, group, true,
                        room<uint8_t>(count * bytes), room<float>(count * parts), room<float>(count * parts)};
      kernels_.quantize(pool_, op);
      std::vector<AffineRow> rows(columns);
      for (int i = 0; i < count; ++i) rows[column(i)] = {op.qvalues + i * bytes, op.scales + i * parts, op.biases + i * parts};
      kernels_.pack_affine(pool_, matrix, rows.data(), bits, group);
      return matrix;
    }
    // The weights go in as the bfloat16 that most checkpoints have, unless they are to stay float32.
    const bool wide = format == Format::kFloat32;
    std::vector<uint16_t> shorts(weights.size());
    for (size_t i = 0; i < shorts.size(); ++i) std::memcpy(&shorts[i], reinterpret_cast<const char*>(&weights[i]) + 2, 2);
    std::vector<const void*> rows(columns);
    for (int i = 0; i < count; ++i) rows[column(i)] = wide ? static_cast<const void*>(&weights[i * inputs]) : &shorts[i * inputs];
    kernels_.pack(pool_, matrix, rows.data(), wide ? format : Format::kBfloat16);
    return matrix;
  }

  const Kernels& kernels_;
  Pool pool_{3};
  std::mt19937 random_;
  std::vector<Block> blocks_;
};

void compare(const std::string& name, const std::function<Floats(Bench)>& run) {
  std::vector<const Kernels*> targets;
  for (auto* target = supported_targets(); *target; ++target) targets.push_back(*target);
  const Floats expected = run(Bench(*targets.back()));
  for (const Kernels* target : targets) {
    const Floats actual = run(Bench(*target));
    uint64_t digest = 0;
    double errors = 0, squares = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
      uint32_t bits;
      std::memcpy(&bits, &actual[i], sizeof bits);
      digest = (digest ^ bits) * 0x100000001B3;
      errors += std::pow(actual[i] - expected[i], 2);
      squares += std::pow(expected[i], 2);
    }
    std::printf("%s %s %llx %g\n", target->name, name.c_str(), static_cast<unsigned long long>(digest), std::sqrt(errors / squares));
  }
}

}  // namespace

int main() {
  using std::to_string;
  struct Kind {
    const char* name;
    Format format;
    int passes, bits, group;
  };
  const Kind kinds[] = {
      {"float32", Format::kFloat32, 1, 32, 0}, {"bfloat16", Format::kBfloat16, 1, 16, 0}, {"int16", Format::kInt16, 1, 16, 0},
      {"int8-fast", Format::kInt8, 1, 8, 0},   {"int8", Format::kInt8, 2, 8, 0},          {"affine3", Format::kAffine, 2, 3, 128},
      {"affine4", Format::kAffine, 3, 4, 32},  {"affine6", Format::kAffine, 2, 6, 64},    {"affine8", Format::kAffine, 6, 8, 64},
      {"affine8-32", Format::kAffine, 2, 8, 32}, {"int8-full", Format::kInt8, 1, 8, 32}};
  for (const Kind& kind : kinds) {
    for (int activation = 0; activation <= static_cast<int>(Activation::kQuickGelu); ++activation) {
      compare(kind.name + ("/" + to_string(activation)), [&](Bench bench) {
        return bench.linear(kind.format, kind.passes, kind.bits, kind.group, static_cast<Activation>(activation));
      });
    }
  }
  for (const int size : {16, 64, 80}) {
    for (int mode = 0; mode < 4; ++mode) {
      compare("attention" + to_string(size) + "/" + to_string(mode), [&](Bench bench) { return bench.attention(mode & 1, size, mode & 2); });
    }
  }
  compare("sparse/float32", [](Bench bench) { return bench.sparse(Format::kFloat32); });
  compare("sparse/bfloat16", [](Bench bench) { return bench.sparse(Format::kBfloat16); });
  compare("stretches", [](Bench bench) { return bench.stretches(); });
  compare("split", [](Bench bench) { return bench.split_steps(); });
  for (const int rows : {3, 147}) compare("int8-attention/" + to_string(rows), [&](Bench bench) { return bench.bytes(rows); });
  compare("int8-moe", [](Bench bench) { return bench.moe(); });
  compare("delta", [](Bench bench) { return bench.delta_rule(); });
  compare("rows", [](Bench bench) { return bench.rows(); });
  compare("float32-convolutions", [](Bench bench) { return bench.convolutions(Format::kFloat32); });
  compare("int16-convolutions", [](Bench bench) { return bench.convolutions(Format::kInt16); });
  compare("int8-convolutions", [](Bench bench) { return bench.convolutions(Format::kInt8); });
  compare("resampling", [](Bench bench) { return bench.resampling(); });
  compare("sequence", [](Bench bench) { return bench.sequence(); });
}
