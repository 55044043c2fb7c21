// Python bindings. They check every shape, own the memory, and release the GIL while a kernel runs.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <mutex>

#include "moe.h"
#include "objects.h"
#include "recording.h"

using namespace nanobind::literals;

namespace pagerush {

void bind_maps(nb::module_& module);  // maps.cpp

namespace {

class Device {
 public:
  Device(int threads, const std::string& target) : pool_(std::max(threads, 1)) {
    for (auto* found = supported_targets(); *found; ++found) {
      if (target == (*found)->name) kernels_ = *found;
    }
    require(kernels_, "this processor cannot run that target");
  }

  // Stacks `parts` as one matrix. `passes` is 0 to keep their values, or 1 or 2 for integers of `bits`.
  // Up to `run_groups` groups may share their scales, and 1 asks for the finest rounding that one pass has.
  // Kept values may be `sparse`. `stored` is the bytes that the same call gave before.
  PackedMatrix pack(const std::vector<Weights>& parts, std::optional<Vector> bias, Activation activation, int passes,
                    int bits, int run_groups, bool sparse, const Stored& stored) {
    require(!parts.empty() && passes >= 0 && passes <= 2 && (bits == 8 || (bits == 16 && passes == 1)),
            "no weights, or an unknown number of passes or bits");
    const Format source = format_of(parts[0]);
    std::vector<const void*> rows;
    for (const Weights& part : parts) {
      require(format_of(part) == source && part.shape(1) == parts[0].shape(1), "the parts differ in type or width");
      for (size_t row = 0; row < part.shape(0); ++row) {
        rows.push_back(static_cast<const std::byte*>(part.data()) + row * part.shape(1) * part.itemsize());
      }
    }
    Matrix kind{};
    kind.format = !passes ? source : bits == 8 ? Format::kInt8 : Format::kInt16;
    if (kind.format == Format::kInt16 && source == Format::kBfloat16 && kernels_->amx) kind.format = Format::kBfloat16Pairs;
    kind.passes = std::max(passes, 1);
    kind.run = run_groups;
    kind.sparse = sparse && !passes && parts[0].shape(1) <= kMostSparseInputs;
    kind.parts = kind.format == Format::kInt8 && passes == 1 && run_groups == 1 && !kernels_->wide_dots ? 2 : 1;
    kind.bits = passes ? bits : 8 * static_cast<int>(parts[0].itemsize());
    const PackedMatrix packed = lay_out(kind, parts[0].shape(1), rows, bias, activation, stored);
    if (!stored) run(kernels_->pack, packed.matrix, rows.data(), source);
    return packed;
  }

  // The same for quantised parts, each given as its values, scales and biases. Their values are kept.
  PackedMatrix pack_affine(const std::vector<std::tuple<Bytes, Rows, Rows>>& parts, int bits, int group,
                           std::optional<Vector> bias, Activation activation, int passes, const Stored& stored) {
    require(!parts.empty() && passes >= 1 && 6 % passes == 0, "no weights, or an unknown number of passes");
    const size_t groups = std::get<1>(parts[0]).shape(1);
    std::vector<AffineRow> rows;
    for (const auto& [qvalues, scales, biases] : parts) {
      check_affine(qvalues.shape(0), groups * group, bits, group, qvalues, scales, biases);
      for (size_t row = 0; row < qvalues.shape(0); ++row) {
        rows.push_back({&qvalues(row, 0), &scales(row, 0), &biases(row, 0)});
      }
    }
    Matrix kind{};
    kind.format = Format::kAffine;
    kind.passes = passes;
    kind.bits = std::max(4, bits + bits % 2);
    kind.parts = group < kGroup ? 2 : 1;
    const PackedMatrix packed = lay_out(kind, groups * group, rows, bias, activation, stored);
    if (!stored) run(kernels_->pack_affine, packed.matrix, rows.data(), bits, group);
    return packed;
  }

  void quantize(Weights weights, int bits, int group, Room<uint8_t> qvalues, Room<float> scales, Room<float> biases) {
    check_affine(weights.shape(0), weights.shape(1), bits, group, qvalues, scales, biases);
    const Format format = format_of(weights);
    run(kernels_->quantize, Quantize{weights.data(), format, int(weights.shape(0)), int(weights.shape(1)), bits, group,
                                     format == Format::kBfloat16, qvalues.data(), scales.data(), biases.data()});
  }

  Result linear(Rows x, const PackedMatrix& packed, const NormWeights* norm, std::optional<Rows> residual) {
    const Matrix& matrix = packed.matrix;
    require(width(x) == matrix.inputs, "the input has another width");
    require(!residual || (height(*residual) == height(x) && width(*residual) == matrix.outputs),
            "the residual has another shape");
    const Norm weights = norm ? norm->for_rows(x) : Norm{};
    Result out = result(height(x), matrix.outputs);
    const Linear op{x.data(), height(x), &matrix, norm ? &weights : nullptr, residual ? residual->data() : nullptr, out.data()};
    run(kernels_->linear, &op, 1);
    return out;
  }

  Result moe(Rows x, Rows router_logits, const Experts& experts, Rows residual) {
    const int rows = height(x), intermediate_size = experts.down[0].inputs;
    require(width(x) == experts.down[0].outputs && height(residual) == rows && width(residual) == width(x) &&
                height(router_logits) == rows && router_logits.shape(1) == experts.down.size(),
            "the rows, the router logits or the residual do not match the experts");
    Result out = result(rows, width(x));
    const size_t choices = size_t(rows) * experts.top_k;
    const Block room = recycler_.take(choices * (intermediate_size + width(x)) * sizeof(float));
    auto* hidden = reinterpret_cast<float*>(room.data());
    run(run_moe, *kernels_, Moe{x.data(), router_logits.data(), residual.data(), rows, experts.top_k, experts.gate_up,
                                experts.down, hidden, hidden + choices * intermediate_size, out.data()});
    return out;
  }

  Result logits(Rows x, const PackedMatrix& packed, Weights table) {
    require(table.shape(0) == size_t(packed.matrix.outputs) && table.shape(1) == x.shape(1),
            "the table has another shape");
    Result out = linear(x, packed, nullptr, std::nullopt);
    if (packed.matrix.scales || packed.matrix.sparse) {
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

  Result normalize_heads(Rows qkv, const Heads& heads, const NormWeights& queries, const NormWeights& keys) {
    require(width(qkv) == (heads.queries + 2 * heads.keys) * heads.size, "the input has another width");
    Result out = result(height(qkv), width(qkv));
    const Attention op{qkv.data(), heads.queries, heads.keys, heads.size, true, false, nullptr, nullptr, nullptr, 0, 0, out.data(), {}};
    run(kernels_->normalize_heads, op, queries.for_width(heads.size), keys.for_width(heads.size), height(qkv));
    return out;
  }

  Result gate(Rows x, Rows gates) {
    require(height(x) == height(gates) && width(x) == width(gates) && width(x) % kMostLanes == 0, "the gates have another shape");
    Result out = result(height(x), width(x));
    run(kernels_->gate, x.data(), gates.data(), height(x), width(x), out.data());
    return out;
  }

  // A move is one span's recurrent state as [slot, layer, floats], the fields of recurrence.py's Move, and its rows.
  using Store = nb::ndarray<float, nb::ndim<3>, nb::c_contig, nb::device::cpu>;
  Result delta_rule(Rows x, const DeltaNet& net, const std::vector<std::tuple<Store, size_t, size_t, int, int, int>>& moves,
                    size_t layer) {
    Delta op = net.op;
    std::vector<DeltaSpan> spans;
    int first_row = 0;
    for (const auto& [store, source, target, replay, keep, rows] : moves) {
      const size_t needed = size_t(op.value_heads) * op.key_size * op.value_size + (kTaps - 1 + std::max(replay, keep)) * op.width();
      require(source != target && std::max(source, target) < store.shape(0) && layer < store.shape(1) &&
                  needed <= store.shape(2) && replay >= 0 && keep > 0 && keep <= rows,
              "a move does not fit its store");
      spans.push_back({&store(source, layer, 0), &store(target, layer, 0), first_row, rows, replay, keep});
      first_row += rows;
    }
    require(height(x) == first_row && width(x) == op.width(), "not this batch's rows");
    Result out = result(first_row, op.value_heads * op.value_size);
    op.x = x.data();
    op.spans = spans.data();
    op.span_count = static_cast<int>(spans.size());
    op.out = out.data();
    run(kernels_->delta_rule, op);
    return out;
  }

  Result attention(Rows qkv, const Heads& heads, std::optional<Rows> cos, std::optional<Rows> sin) {
    for (const auto& table : {cos, sin}) {
      require(table ? height(*table) == height(qkv) && 2 * width(*table) == heads.size : !cos && !sin,
              "the rotation has another shape");
    }
    const Block cache = recycler_.take(blocks_for(height(qkv)) * heads.block_bytes(1));
    const Span span{cache.data(), heads.block_bytes(1), 0, height(qkv), 0};
    return attend(qkv, heads, false, cos ? cos->data() : nullptr, sin ? sin->data() : nullptr, &span, 1, 0);
  }

  Result grid_attention(Rows qkv, const Heads& heads, Rows vertical, Rows horizontal) {
    const int side = (height(vertical) + 1) / 2, places = side * side;
    for (const Rows& table : {vertical, horizontal}) {
      require(side > 0 && height(table) == 2 * side - 1 && width(table) == heads.size, "a table has another shape");
    }
    require(height(qkv) % places == 0, "the rows are not whole squares");
    const size_t square_bytes = blocks_for(places) * heads.block_bytes(1);
    const Block cache = recycler_.take(height(qkv) / places * square_bytes);
    std::vector<Span> spans;
    for (int row = 0; row < height(qkv); row += places) {
      spans.push_back({cache.data() + spans.size() * square_bytes, heads.block_bytes(1), row, places, 0});
    }
    return attend(qkv, heads, false, nullptr, nullptr, spans.data(), static_cast<int>(spans.size()), 0,
                  {side, vertical.data(), horizontal.data()});
  }

  Result cached_attention(Rows qkv, const Batch& batch, int layer) {
    require(height(qkv) == batch.rows && layer >= 0 && layer < batch.caches[0].layers, "not this batch's rows or layer");
    return attend(qkv, batch.caches[0].heads, true, batch.cos.data(), batch.sin.data(), batch.spans.data(),
                  static_cast<int>(batch.spans.size()), layer);
  }

 private:
  template <class QValues, class Scales>
  static void check_affine(size_t rows, size_t inputs, int bits, int group, const QValues& qvalues,
                           const Scales& scales, const Scales& biases) {
    require(bits >= 2 && bits <= 8 && (group == 32 || group == 64 || group == 128) && inputs % group == 0,
            "the bits or the group size are not supported");
    require(qvalues.shape(0) == rows && qvalues.shape(1) == inputs / 8 * bits, "the values have another shape");
    for (const Scales& part : {scales, biases}) {
      require(part.shape(0) == rows && part.shape(1) == inputs / group, "the scales have another shape");
    }
  }

  // Takes the memory for a matrix of `rows`, stores its bias, and puts `rows` in the order of the packed columns.
  // Bytes that are `stored` are used where they lie.
  template <class Row>
  PackedMatrix lay_out(Matrix matrix, size_t inputs, std::vector<Row>& rows, const std::optional<Vector>& bias,
                       Activation activation, const Stored& stored) {
    const int count = static_cast<int>(rows.size()), halves = activation == Activation::kSwiglu ? 2 : 1;
    require(count > 0 && inputs > 0 && count % halves == 0, "the matrix is empty, or its gate has no match");
    require(!bias || bias->size() == rows.size(), "the bias has another length");
    const int outputs = count / halves, panel = kernels_->panel, per_panel = panel / halves;
    matrix.activation = activation;
    matrix.inputs = static_cast<int>(inputs);
    matrix.outputs = outputs;
    matrix.groups = (matrix.inputs + kGroup - 1) / kGroup;
    matrix.run = matrix.format == Format::kInt8 && kernels_->wide_dots ? std::clamp(matrix.run, 1, kLongestRun) : 1;
    while (matrix.groups % matrix.run) --matrix.run;
    matrix.panel = panel;
    matrix.panels = (outputs + per_panel - 1) / per_panel;

    const size_t columns = size_t(matrix.panels) * panel;
    const size_t weight_bytes = size_t(matrix.panels) * matrix.groups * group_bytes(matrix);
    const size_t bytes = weight_bytes + 2 * columns * sizeof(float);
    const Block storage = stored ? borrow(*stored, bytes) : arena_.take(bytes);
    matrix.data = storage.data();
    matrix.bias = reinterpret_cast<float*>(matrix.data + weight_bytes);
    if (matrix.format == Format::kInt8 || matrix.format == Format::kInt16) matrix.scales = matrix.bias + columns;
    if (stored) return {matrix, storage};

    std::vector<Row> ordered(columns);
    std::fill_n(matrix.bias, columns, 0.0f);
    for (int row = 0; row < count; ++row) {
      const int output = row % outputs;
      const int column = output / per_panel * panel + row / outputs * per_panel + output % per_panel;
      ordered[column] = rows[row];
      if (bias) matrix.bias[column] = bias->data()[row];
    }
    rows = std::move(ordered);
    return {matrix, storage};
  }

  Result attend(const Rows& qkv, const Heads& heads, bool causal, const float* cos, const float* sin, const Span* spans,
                int span_count, int layer, const Grid& grid = {}) {
    require(width(qkv) == (heads.queries + 2 * heads.keys) * heads.size, "the input has another width");
    Result out = result(height(qkv), heads.queries * heads.size);
    run(kernels_->attend, Attention{qkv.data(), heads.queries, heads.keys, heads.size, heads.exact, causal, cos, sin,
                                    spans, span_count, layer, out.data(), grid, heads.bytes});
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

// The operations that can be recorded. Each keeps its weights, and its Symbol keeps the device.
using Values = Recording::Values;

Symbol record_linear(Device* device, const Symbol& x, const PackedMatrix& packed, std::optional<NormWeights> norm,
                     const Symbol* residual) {
  const std::vector<size_t> added(residual != nullptr, residual ? residual->place : 0);
  return x.then([=, in = x.place](const Values& values, const Batch&) {
    return device->linear(values[in], packed, norm ? &*norm : nullptr, added.empty() ? std::nullopt : std::optional(values[added[0]]));
  }, added);
}

Symbol record_moe(Device* device, const Symbol& x, const Symbol& router_logits, const Experts& experts, const Symbol& residual) {
  return x.then([=, in = x.place, logits = router_logits.place, added = residual.place](const Values& values, const Batch&) {
    return device->moe(values[in], values[logits], experts, values[added]);
  }, {router_logits.place, residual.place});
}

Symbol record_normalize(Device* device, const Symbol& x, const NormWeights& norm) {
  return x.then([=, in = x.place](const Values& values, const Batch&) { return device->normalize(values[in], norm); });
}

Symbol record_cached_attention(Device* device, const Symbol& qkv, const Batch&, int layer) {
  return qkv.then([=, in = qkv.place](const Values& values, const Batch& batch) {
    return device->cached_attention(values[in], batch, layer);
  });
}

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
      .value("SWIGLU", Activation::kSwiglu)
      .value("GELU", Activation::kGelu)
      .value("QUICK_GELU", Activation::kQuickGelu);
  bind_maps(module);
  nb::class_<PackedMatrix>(module, "Matrix").def_prop_ro("bytes", [](const PackedMatrix& packed) {
    return nb::ndarray<nb::numpy, const uint8_t, nb::ndim<1>>(packed.storage.data(), {packed.storage.size()});
  });
  nb::class_<Experts>(module, "Experts").def(nb::init<const std::vector<std::tuple<PackedMatrix, PackedMatrix>>&, int>());
  nb::class_<NormWeights>(module, "Norm")
      .def(nb::init<Vector, std::optional<Vector>, float, bool>(), "weight"_a, "bias"_a.none(), "epsilon"_a, "centred"_a);
  nb::class_<DeltaNet>(module, "DeltaNet").def(nb::init<int, int, Rows, Vector, Vector, const NormWeights&>());
  nb::class_<Heads>(module, "Heads")
      .def(nb::init<int, int, int, bool, bool>(), "queries"_a, "keys"_a, "size"_a, "exact"_a, "bytes"_a = false)
      .def("cache_bytes", &cache_bytes, "layers"_a, "capacity"_a, "window"_a.none());
  nb::class_<KVCache>(module, "KVCache")
      .def(nb::init<const Heads&, int, int, const WindowSizes&>(), "heads"_a, "layers"_a, "capacity"_a, "window"_a.none());
  nb::class_<Batch>(module, "Batch").def(nb::init<const std::vector<std::tuple<KVCache, int, int>>&, Rows, Rows>());
  nb::class_<Symbol>(module, "Symbol").def(nb::init<>()).def("replay", [](const Symbol& output, Rows x, const Batch& batch) {
    return output.recording->replay(x, batch, output.place);
  });
  nb::class_<Device>(module, "Device")
      .def(nb::init<int, const std::string&>())
      .def("pack", &Device::pack, "parts"_a, "bias"_a.none(), "activation"_a, "passes"_a, "bits"_a, "run"_a = 1,
           "sparse"_a = false, "stored"_a.none() = nb::none())
      .def("pack_affine", &Device::pack_affine, "parts"_a, "bits"_a, "group"_a, "bias"_a.none(), "activation"_a, "passes"_a,
           "stored"_a.none() = nb::none())
      .def("quantize", &Device::quantize)
      .def("moe", &Device::moe)
      .def("grid_attention", &Device::grid_attention)
      .def("linear", &Device::linear, "x"_a, "matrix"_a, "norm"_a.none(), "residual"_a.none())
      .def("logits", &Device::logits)
      .def("normalize", &Device::normalize)
      .def("normalize_heads", &Device::normalize_heads)
      .def("gate", &Device::gate)
      .def("delta_rule", &Device::delta_rule)
      .def("attention", &Device::attention, "qkv"_a, "heads"_a, "cos"_a.none(), "sin"_a.none())
      .def("cached_attention", &Device::cached_attention)
      .def("linear", &record_linear, "x"_a, "matrix"_a, "norm"_a.none(), "residual"_a.none(), nb::keep_alive<0, 1>())
      .def("moe", &record_moe, nb::keep_alive<0, 1>())
      .def("normalize", &record_normalize, nb::keep_alive<0, 1>())
      .def("cached_attention", &record_cached_attention, nb::keep_alive<0, 1>());
}
