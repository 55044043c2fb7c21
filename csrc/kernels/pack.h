// Rearranges a checkpoint's weights into the panels that linear.h reads.
#pragma once

#include "attention_formats.h"
#include "int8.h"

namespace pagerush::PAGERUSH_TARGET {

// Stores one column as Int16Tiles reads it, and returns its scale. `qvalues` is room for the column.
inline float round_column(const float* weights, int count, int32_t* column, int16_t* qvalues) {
  float longest = 0, poison = 0;
  for (int i = 0; i < count; i += kGroup) {
    const float square = dot(weights + i, weights + i, kGroup);
    longest = larger(longest, square);
    poison += square * 0;  // NaN if any weight is not finite
  }
  const float scale = IntegerAttention::convert(weights, count, sqrtf(longest) / 32000 + poison, qvalues);
  for (int i = 0; i < count; i += 2, column += kPanel) memcpy(column, qvalues + i, sizeof *column);
  return scale;
}

inline void pack(Pool& pool, const Matrix& matrix, const void* const* columns, Format source) {
  constexpr int kTaskPanels = 4;
  const int padded = matrix.groups * kGroup;
  const size_t scratch_bytes = 2 * padded * sizeof(float);
  std::byte* scratch = pool.thread_scratch(scratch_bytes);

  pool.run(ceil_div(matrix.panels, kTaskPanels), [&](int task, int thread) {
    auto* weights = reinterpret_cast<float*>(scratch + thread * scratch_bytes);
    const int end = smaller(matrix.panels, (task + 1) * kTaskPanels) * kPanel;
    for (int column = task * kTaskPanels * kPanel; column < end; ++column) {
      const int present = columns[column] ? matrix.inputs : 0;
      if (present) widen(columns[column], source, present, weights);
      memset(weights + present, 0, (padded - present) * sizeof(float));

      const int place = matrix.sparse ? column / kPanel % kStrip : 0, first = column / kPanel - place, lane = column % kPanel;
      const int width = kPanel * (matrix.sparse ? smaller(kStrip, matrix.panels - first) : 1);
      std::byte* panel = matrix.data + size_t(first) * matrix.groups * group_bytes(matrix) + place * kPanel * matrix.bits / 8;
      if (matrix.format == Format::kInt8) {
        matrix.scales[column] =
            quantize_column(weights, matrix, reinterpret_cast<int32_t*>(panel) + lane, weights + padded);
      } else if (matrix.format == Format::kInt16) {
        matrix.scales[column] = round_column(weights, padded, reinterpret_cast<int32_t*>(panel) + lane,
                                             reinterpret_cast<int16_t*>(weights + padded));
      } else if (matrix.format == Format::kBfloat16Pairs) {
        for (int k = 0; k < padded; k += 2) {
          uint32_t pair[2];
          memcpy(pair, weights + k, sizeof pair);
          reinterpret_cast<uint32_t*>(panel)[k / 2 * kPanel + lane] = pair[0] >> 16 | pair[1];
        }
      } else if (matrix.format == Format::kFloat32) {
        for (int k = 0; k < padded; ++k) reinterpret_cast<float*>(panel)[k * width + lane] = weights[k];
      } else {
        // Columns j and j + kLanes share a word, so a shift and a mask turn one load into two vectors.
        auto* halves = reinterpret_cast<uint16_t*>(panel) + lane % kLanes * 2 + lane / kLanes;
        for (int k = 0; k < padded; ++k) {
          uint32_t bits;
          memcpy(&bits, weights + k, sizeof bits);
          halves[k * width] = static_cast<uint16_t>(bits >> 16);
        }
      }
    }
  });
}

}  // namespace pagerush::PAGERUSH_TARGET
