// Python bindings. They check every shape, own the memory, and release the GIL while a kernel runs.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "kernels.h"
#include "memory.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace pagerush {
namespace {

using Vector = nb::ndarray<const float, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Rows = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Weights = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;  // float32, or bfloat16 as uint16
using Result = nb::ndarray<nb::numpy, float, nb::ndim<2>, nb::c_contig>;

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

int height(const Rows& x) { return static_cast<int>(x.shape(0)); }
int width(const Rows& x) { return static_cast<int>(x.shape(1)); }
int blocks_for(int positions) { return (positions + kBlockKeys - 1) / kBlockKeys; }

Format format_of(const Weights& weights) {
  if (weights.dtype() == nb::dtype<float>()) return Format::kFloat32;
  require(weights.dtype() == nb::dtype<uint16_t>(), "weights must be float32, or bfloat16 as uint16");
  return Format::kBfloat16;
}

struct PackedMatrix {
  Matrix matrix;
  Block storage;
};

struct NormWeights {
  Vector weight;
  std::optional<Vector> bias;
  float epsilon;
  bool centred;

  Norm for_rows(const Rows& x) const {
    require(weight.size() == x.shape(1) && (!bias || bias->size() == x.shape(1)), "the norm has another width");
    return {weight.data(), bias ? bias->data() : nullptr, epsilon, centred};
  }
};

struct Heads {
  int queries, keys, size;
  bool exact;

  Heads(int queries, int keys, int size, bool exact) : queries(queries), keys(keys), size(size), exact(exact) {
    require(keys > 0 && queries > 0 && queries % keys == 0, "key heads must divide query heads");
    require(size > 0 && size % kPanel == 0, "the head size must be a multiple of 16");
  }
  size_t block_bytes(int layers) const { return size_t(layers) * keys * head_block_bytes(size, exact); }
};

struct Cache {
  Heads heads;
  int layers, capacity;
  Block storage;

  Cache(const Heads& heads, int layers, int capacity) : heads(heads), layers(layers), capacity(capacity) {
    require(layers > 0 && capacity > 0, "a cache needs layers and positions");
    storage = Block(blocks_for(capacity) * heads.block_bytes(layers));
  }
};

// One step's sequences, checked once and then used by every layer.
struct Batch {
  std::vector<Cache> caches;
  std::vector<Span> spans;
  Rows cos, sin;
  int rows = 0;

  Batch(const std::vector<std::tuple<Cache, int, int>>& parts, Rows cos, Rows sin) : cos(cos), sin(sin) {
    require(!parts.empty(), "a batch needs a sequence");
    const Cache& model = std::get<0>(parts[0]);
    for (const auto& [cache, cached, count] : parts) {
      require(cached >= 0 && count > 0 && count <= cache.capacity - cached, "the rows do not fit their cache");
      require(cache.layers == model.layers && cache.heads.keys == model.heads.keys &&
                  cache.heads.size == model.heads.size && cache.heads.exact == model.heads.exact,
              "the caches differ in shape");
      caches.push_back(cache);
      spans.push_back({cache.storage.data(), cache.heads.block_bytes(cache.layers), rows, count, cached});
      rows += count;
    }
    for (const Rows& table : {cos, sin}) {
      require(height(table) == rows && 2 * width(table) == model.heads.size, "the rotation has another shape");
    }
  }
};

class Device {
 public:
  Device(int threads, const std::string& target) : pool_(std::max(threads, 1)) {
    for (auto* found = supported_targets(); *found; ++found) {
      if (target == (*found)->name) kernels_ = *found;
    }
    require(kernels_, "this processor cannot run that target");
  }

  // Stacks `parts` as one matrix. `passes` is 0 to keep their values, or 1 or 2 for int8.
  PackedMatrix pack(const std::vector<Weights>& parts, std::optional<Vector> bias, Activation activation, int passes) {
    require(!parts.empty() && passes >= 0 && passes <= 2, "no weights, or an unknown number of passes");
    const Format source = format_of(parts[0]);
    std::vector<const void*> rows;
    for (const Weights& part : parts) {
      require(format_of(part) == source && part.shape(1) == parts[0].shape(1), "the parts differ in type or width");
      for (size_t row = 0; row < part.shape(0); ++row) {
        rows.push_back(static_cast<const std::byte*>(part.data()) + row * part.shape(1) * part.itemsize());
      }
    }
    const int count = static_cast<int>(rows.size()), inputs = static_cast<int>(parts[0].shape(1));
    const int halves = activation == Activation::kSwiglu ? 2 : 1;
    require(count > 0 && inputs > 0 && count % halves == 0, "the matrix is empty, or its gate has no match");
    require(!bias || bias->size() == rows.size(), "the bias has another length");

    const int outputs = count / halves, per_panel = kPanel / halves;
    Matrix matrix{passes ? Format::kInt8 : source, activation, std::max(passes, 1), inputs, outputs,
                  (inputs + kGroup - 1) / kGroup, (outputs + per_panel - 1) / per_panel, nullptr, nullptr, nullptr};
    const size_t columns = size_t(matrix.panels) * kPanel;
    const size_t weight_bytes = size_t(matrix.panels) * matrix.groups * group_bytes(matrix.format);
    const Block storage = arena_.take(weight_bytes + 2 * columns * sizeof(float));
    matrix.data = storage.data();
    matrix.bias = reinterpret_cast<float*>(matrix.data + weight_bytes);
    if (passes) matrix.scales = matrix.bias + columns;

    std::vector<const void*> sources(columns);
    std::fill_n(matrix.bias, columns, 0.0f);
    for (int row = 0; row < count; ++row) {
      const int output = row % outputs;
      const int column = output / per_panel * kPanel + row / outputs * per_panel + output % per_panel;
      sources[column] = rows[row];
      if (bias) matrix.bias[column] = bias->data()[row];
    }
    run(kernels_->pack, matrix, sources.data(), source);
    return {matrix, storage};
  }

  Result linear(Rows x, const PackedMatrix& packed, const NormWeights* norm, std::optional<Rows> residual) {
    const Matrix& matrix = packed.matrix;
    require(width(x) == matrix.inputs, "the input has another width");
    require(!residual || (height(*residual) == height(x) && width(*residual) == matrix.outputs),
            "the residual has another shape");
    const Norm weights = norm ? norm->for_rows(x) : Norm{};
    Result out = result(height(x), matrix.outputs);
    run(kernels_->linear, Linear{x.data(), height(x), &matrix, norm ? &weights : nullptr,
                                 residual ? residual->data() : nullptr, out.data()});
    return out;
  }

  Result logits(Rows x, const PackedMatrix& packed, Weights table) {
    require(table.shape(0) == size_t(packed.matrix.outputs) && table.shape(1) == x.shape(1),
            "the table has another shape");
    Result out = linear(x, packed, nullptr, std::nullopt);
    if (packed.matrix.format == Format::kInt8) {
      run(kernels_->rescore,
          Rescore{x.data(), height(x), width(x), packed.matrix.outputs, table.data(), format_of(table), out.data()});
    }
    return out;
  }

  Result normalize(Rows x, const NormWeights& norm) {
    Result out = result(height(x), width(x));
    run(kernels_->normalize, norm.for_rows(x), x.data(), height(x), width(x), out.data());
    return out;
  }

  Result attention(Rows qkv, const Heads& heads) {
    const Block cache = recycler_.take(blocks_for(height(qkv)) * heads.block_bytes(1));
    const Span span{cache.data(), heads.block_bytes(1), 0, height(qkv), 0};
    return attend(qkv, heads, false, nullptr, nullptr, &span, 1, 0);
  }

  Result cached_attention(Rows qkv, const Batch& batch, int layer) {
    require(height(qkv) == batch.rows && layer >= 0 && layer < batch.caches[0].layers, "not this batch's rows or layer");
    return attend(qkv, batch.caches[0].heads, true, batch.cos.data(), batch.sin.data(), batch.spans.data(),
                  static_cast<int>(batch.spans.size()), layer);
  }

 private:
  Result attend(const Rows& qkv, const Heads& heads, bool causal, const float* cos, const float* sin, const Span* spans,
                int span_count, int layer) {
    require(width(qkv) == (heads.queries + 2 * heads.keys) * heads.size, "the input has another width");
    Result out = result(height(qkv), heads.queries * heads.size);
    run(kernels_->attend, Attention{qkv.data(), heads.queries, heads.keys, heads.size, heads.exact, causal, cos, sin,
                                    spans, span_count, layer, out.data()});
    return out;
  }

  Result result(int rows, int columns) {
    require(rows > 0, "there are no rows");
    auto* block = new Block(recycler_.take(size_t(rows) * columns * sizeof(float)));
    nb::capsule owner(block, [](void* p) noexcept { delete static_cast<Block*>(p); });
    return Result(block->data(), {size_t(rows), size_t(columns)}, owner);
  }

  template <class Kernel, class... Arguments>
  void run(Kernel kernel, const Arguments&... arguments) {
    nb::gil_scoped_release released;
    std::lock_guard lock(mutex_);
    kernel(pool_, arguments...);
  }

  const Kernels* kernels_ = nullptr;
  Pool pool_;
  std::mutex mutex_;  // guards the pool; the GIL guards the rest
  Arena arena_;
  Recycler recycler_;
};

}  // namespace
}  // namespace pagerush

NB_MODULE(_native, module) {
  using namespace pagerush;
  nb::set_leak_warnings(false);  // a model that is still loaded at exit is no leak

  module.def("targets", [] {
    std::vector<std::string> names;
    for (auto* found = supported_targets(); *found; ++found) names.emplace_back((*found)->name);
    return names;
  });
  nb::enum_<Activation>(module, "Activation")
      .value("NONE", Activation::kNone)
      .value("GELU_TANH", Activation::kGeluTanh)
      .value("SWIGLU", Activation::kSwiglu);
  nb::class_<PackedMatrix>(module, "Matrix");
  nb::class_<NormWeights>(module, "Norm")
      .def(nb::init<Vector, std::optional<Vector>, float, bool>(), "weight"_a, "bias"_a.none(), "epsilon"_a, "centred"_a);
  nb::class_<Heads>(module, "Heads")
      .def(nb::init<int, int, int, bool>())
      .def("cache_bytes",
           [](const Heads& heads, int layers, int capacity) { return blocks_for(capacity) * heads.block_bytes(layers); });
  nb::class_<Cache>(module, "Cache").def(nb::init<const Heads&, int, int>());
  nb::class_<Batch>(module, "Batch").def(nb::init<const std::vector<std::tuple<Cache, int, int>>&, Rows, Rows>());
  nb::class_<Device>(module, "Device")
      .def(nb::init<int, const std::string&>())
      .def("pack", &Device::pack, "parts"_a, "bias"_a.none(), "activation"_a, "passes"_a)
      .def("linear", &Device::linear, "x"_a, "matrix"_a, "norm"_a.none(), "residual"_a.none())
      .def("logits", &Device::logits)
      .def("normalize", &Device::normalize)
      .def("attention", &Device::attention)
      .def("cached_attention", &Device::cached_attention);
}
