// What Python holds between calls: arrays, packed weights, KV caches and batches. Each checks its own shapes.
#pragma once

#include <nanobind/ndarray.h>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "kernels.h"
#include "memory.h"

namespace pagerush {

namespace nb = nanobind;

using Vector = nb::ndarray<const float, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Rows = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Weights = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;  // float32, or bfloat16 as uint16
using Bytes = nb::ndarray<const uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
template <class T>
using Room = nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;  // for a kernel to fill
using Result = nb::ndarray<nb::numpy, float, nb::ndim<2>, nb::c_contig>;

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

inline int height(const Rows& x) { return static_cast<int>(x.shape(0)); }
inline int width(const Rows& x) { return static_cast<int>(x.shape(1)); }
inline int blocks_for(int positions) { return (positions + kBlockKeys - 1) / kBlockKeys; }

inline Format format_of(const Weights& weights) {
  if (weights.dtype() == nb::dtype<float>()) return Format::kFloat32;
  require(weights.dtype() == nb::dtype<uint16_t>(), "weights must be float32, or bfloat16 as uint16");
  return Format::kBfloat16;
}

using Stored = std::optional<nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>>;

// A packed matrix's bytes, which Python owns and which are only read.
inline Block borrow(const Stored::value_type& stored, size_t bytes) {
  auto* data = reinterpret_cast<std::byte*>(const_cast<uint8_t*>(stored.data()));
  require(stored.size() == bytes && reinterpret_cast<uintptr_t>(data) % 64 == 0, "the stored bytes are not this matrix's");
  return Block(std::shared_ptr<std::byte>(data, [stored](std::byte*) {}), bytes);
}

struct PackedMatrix {
  Matrix matrix;
  Block storage;
};

struct Experts {
  std::vector<Matrix> gate_up, down;
  std::vector<Block> storage;
  int top_k;

  Experts(const std::vector<std::tuple<PackedMatrix, PackedMatrix>>& networks, int top_k) : top_k(top_k) {
    require(top_k > 0 && size_t(top_k) <= networks.size(), "a row must choose from one expert to all");
    const auto shape = [](const Matrix& m) {
      return std::tuple(m.format, m.activation, m.passes, m.bits, m.parts, m.run, m.sparse, m.inputs, m.outputs);
    };
    for (const auto& [first, second] : networks) {
      gate_up.push_back(first.matrix);
      down.push_back(second.matrix);
      storage.insert(storage.end(), {first.storage, second.storage});
      require(shape(first.matrix) == shape(gate_up[0]) && shape(second.matrix) == shape(down[0]),
              "the experts differ in shape or type");
    }
    require(gate_up[0].outputs == down[0].inputs && gate_up[0].inputs == down[0].outputs,
            "an expert's matrices do not match");
  }
};

struct NormWeights {
  Vector weight;
  std::optional<Vector> bias;
  float epsilon;
  bool centred;

  Norm for_rows(const Rows& x) const { return for_width(x.shape(1)); }
  Norm for_width(size_t width) const {
    require(weight.size() == width && (!bias || bias->size() == width), "the norm has another width");
    return {weight.data(), bias ? bias->data() : nullptr, epsilon, centred};
  }
};

struct DeltaNet {
  Rows taps;
  Vector rates, shifts;
  NormWeights norm;
  Delta op{};

  DeltaNet(int key_heads, int key_size, Rows taps, Vector rates, Vector shifts, const NormWeights& norm)
      : taps(taps), rates(rates), shifts(shifts), norm(norm) {
    const int heads = static_cast<int>(rates.size()), size = static_cast<int>(norm.weight.size());
    op = {nullptr, key_heads, heads, key_size, size, taps.data(), rates.data(), shifts.data(), norm.for_width(size), nullptr, 0, nullptr};
    require(key_heads > 0 && heads % key_heads == 0 && key_size > 0 && key_size % kMostLanes == 0 && size % kMostLanes == 0,
            "key heads must divide value heads, and sizes be multiples of 16");
    require(height(taps) == kTaps && width(taps) == op.channels() && shifts.size() == rates.size(),
            "the delta rule's weights have another shape");
  }
};

struct Heads {
  int queries, keys, size;
  bool exact, bytes;

  Heads(int queries, int keys, int size, bool exact, bool bytes)
      : queries(queries), keys(keys), size(size), exact(exact), bytes(bytes && !exact) {
    require(keys > 0 && queries > 0 && queries % keys == 0, "key heads must divide query heads");
    require(size > 0 && size % kMostLanes == 0, "the head size must be a multiple of 16");
  }
  size_t block_bytes(int layers) const { return size_t(layers) * keys * head_block_bytes(size, exact); }
};

// A window's prefix, size and slack.
using WindowSizes = std::optional<std::tuple<int, int, int>>;

inline Window window_of(const WindowSizes& sizes) {
  if (!sizes) return {};
  const auto [prefix, size, slack] = *sizes;
  require(prefix >= 0 && size > 0 && slack > 0, "a window needs a size and some slack");
  // Writing a block's first position clears the block, so the ring must hold every block that the window and its
  // slack can overlap.
  return {prefix, size, blocks_for(size + slack - 2) + 1};
}

inline size_t cache_bytes(const Heads& heads, int layers, int capacity, const WindowSizes& sizes) {
  const Window window = window_of(sizes);
  return std::min(blocks_for(capacity), blocks_for(window.prefix) + window.ring_blocks) * heads.block_bytes(layers);
}

struct KVCache {
  Heads heads;
  int layers, capacity, slack;
  Window window;
  Block storage;

  KVCache(const Heads& heads, int layers, int capacity, const WindowSizes& sizes)
      : heads(heads), layers(layers), capacity(capacity), slack(sizes ? std::get<2>(*sizes) : 0), window(window_of(sizes)) {
    require(layers > 0 && capacity > 0, "a cache needs layers and positions");
    storage = Block(cache_bytes(heads, layers, capacity, sizes));
  }
};

// One step's sequences, checked once and then used by every layer.
struct Batch {
  std::vector<KVCache> caches;
  std::vector<Span> spans;
  Rows cos, sin;
  int rows = 0;

  Batch(const std::vector<std::tuple<KVCache, int, int>>& parts, Rows cos, Rows sin) : cos(cos), sin(sin) {
    require(!parts.empty(), "a batch needs a sequence");
    const KVCache& model = std::get<0>(parts[0]);
    for (const auto& [cache, cached, count] : parts) {
      require(cached >= 0 && count > 0 && count <= cache.capacity - cached, "the rows do not fit their cache");
      require(cached + count - std::max(cached, cache.window.prefix) <= cache.slack, "the rows exceed the window's slack");
      require(cache.layers == model.layers && cache.heads.keys == model.heads.keys &&
                  cache.heads.size == model.heads.size && cache.heads.exact == model.heads.exact,
              "the caches differ in shape");
      caches.push_back(cache);
      spans.push_back({cache.storage.data(), cache.heads.block_bytes(cache.layers), rows, count, cached, cache.window});
      rows += count;
    }
    for (const Rows& table : {cos, sin}) {
      require(height(table) == rows && 2 * width(table) == model.heads.size, "the rotation has another shape");
    }
  }
};

}  // namespace pagerush
