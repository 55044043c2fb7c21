// The inner loops of pagerush.pdf. It is handed the addresses of pdfium's functions, and so links to nothing.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace nb = nanobind;

namespace {

template <typename T, int... Shape>
using Array = nb::ndarray<T, nb::shape<Shape...>, nb::c_contig, nb::device::cpu>;

void require(bool holds, const char* problem) {
  if (!holds) throw std::invalid_argument(problem);
}

// Every 64-bit calling convention gives each of the first six integers or pointers a whole word, so one signature
// serves all of pdfium's functions that take no floats. The caller narrows the results.
using Word = std::intptr_t;
static_assert(sizeof(Word) == 8);
template <size_t>
using Argument = Word;

template <size_t... N>
void call_with(Word address, const Word* arguments, Word* results, size_t calls, std::index_sequence<N...>) {
  const auto function = reinterpret_cast<Word (*)(Argument<N>...)>(address);
  for (size_t call = 0; call < calls; ++call) results[call] = function(arguments[N * calls + call]...);
}

void call_each(Word address, Array<const Word, -1, -1> arguments, Array<Word, -1> results) {
  const size_t calls = results.size();
  require(arguments.shape(1) == calls, "each call needs a column of arguments");
  const auto run = [&](auto places) { call_with(address, arguments.data(), results.data(), calls, places); };
  switch (arguments.shape(0)) {
    case 1: return run(std::make_index_sequence<1>());
    case 2: return run(std::make_index_sequence<2>());
    case 3: return run(std::make_index_sequence<3>());
    case 4: return run(std::make_index_sequence<4>());
    case 5: return run(std::make_index_sequence<5>());
    case 6: return run(std::make_index_sequence<6>());
    default: require(false, "a function takes from one to six arguments");
  }
}

// A row is a point, or two opposite corners of a box. A matrix has three rows, of which two columns are used.
void transform(Array<const double, -1, -1> rows, Array<const double, -1, 3, -1> matrices, double limit,
               Array<double, -1, -1> results) {
  const size_t count = rows.shape(0), width = rows.shape(1), stride = matrices.shape(2);
  require((width == 2 || width == 4) && results.shape(0) == count && results.shape(1) == width, "bad rows");
  require(stride >= 2 && (matrices.shape(0) == 1 || matrices.shape(0) == count), "bad matrices");
  const auto bounded = [limit](double value) { return value > -limit ? std::min(value, limit) : -limit; };  // NaN too
  for (size_t n = 0; n < count; ++n) {
    const double *first = rows.data() + n * width, *last = first + width - 2;
    const double* matrix = matrices.data() + (matrices.shape(0) == 1 ? 0 : n * 3 * stride);
    for (size_t axis = 0; axis < 2; ++axis) {
      const double a = matrix[axis], b = matrix[stride + axis], shift = matrix[2 * stride + axis];
      const double x0 = first[0] * a, x1 = last[0] * a, y0 = first[1] * b, y1 = last[1] * b;
      results.data()[n * width + axis] = bounded(std::min(x0, x1) + std::min(y0, y1) + shift);
      results.data()[n * width + width - 2 + axis] = bounded(std::max(x0, x1) + std::max(y0, y1) + shift);
    }
  }
}

// Two pictures of one page, with four bytes to a pixel. pdf/visibility.py says what the measures mean.
using Picture = Array<const uint8_t, -1, -1, 4>;

void differences(Picture one, Picture other, Array<const Word, -1, 4> boxes, Array<const Word, -1> axes,
                 Array<const double, 2, -1> samples, int contrast, int black, Word most_samples,
                 Array<double, -1, 3> results) {
  const Word height = one.shape(0), width = one.shape(1);
  require(other.shape(0) == one.shape(0) && other.shape(1) == one.shape(1), "the pictures differ in size");
  require(axes.size() == boxes.shape(0) && results.shape(0) == boxes.shape(0) && most_samples > 0, "bad boxes");
  enum Change { none, faint, clear };
  const auto change = [&](Word x, Word y) {
    const uint8_t *a = one.data() + (y * width + x) * 4, *b = other.data() + (y * width + x) * 4;
    Change found = none;
    for (int channel = 0; channel < 3; ++channel) {
      if (std::abs(a[channel] - b[channel]) >= contrast && std::max(a[channel], b[channel]) >= black) return clear;
      if (a[channel] != b[channel]) found = faint;
    }
    return found;
  };
  for (size_t n = 0; n < boxes.shape(0); ++n) {
    const Word left = boxes(n, 0), top = boxes(n, 1), right = boxes(n, 2), bottom = boxes(n, 3);
    require(0 <= left && left < right && right <= width && 0 <= top && top < bottom && bottom <= height, "bad box");
    const bool sideways = axes(n) == 1;
    bool sampled = false;
    for (size_t s = 0; s < samples.shape(1) && !sampled; ++s) {
      const double across = samples(sideways ? 1 : 0, s), down = samples(sideways ? 0 : 1, s);
      sampled = change(Word(left + (right - left) * across), Word(top + (bottom - top) * down)) == clear;
    }
    if (sampled) {
      results(n, 0) = results(n, 1) = results(n, 2) = 1;
      continue;
    }
    const Word step = 1 + std::max(right - left, bottom - top) / most_samples;
    const Word rows = (bottom - top + step - 1) / step, columns = (right - left + step - 1) / step;
    Word first_row = rows, last_row = -1, first_column = columns, last_column = -1;
    bool anywhere = false, in_middle = false;
    for (Word row = 0; row < rows; ++row) {
      for (Word column = 0; column < columns; ++column) {
        const Change found = change(left + column * step, top + row * step);
        anywhere |= found != none;
        in_middle |= found != none && (sideways ? column == columns / 2 : row == rows / 2);
        if (found != clear) continue;
        first_row = std::min(first_row, row), last_row = row;
        first_column = std::min(first_column, column), last_column = std::max(last_column, column);
      }
    }
    const double tall = double(last_row - first_row + 1) / rows, wide = double(last_column - first_column + 1) / columns;
    results(n, 0) = anywhere, results(n, 1) = in_middle, results(n, 2) = last_row < 0 ? 0 : std::min(tall, wide);
  }
}

}  // namespace

NB_MODULE(_loops, module) {
  module.def("call_each", &call_each);
  module.def("transform", &transform);
  module.def("differences", &differences);
}
