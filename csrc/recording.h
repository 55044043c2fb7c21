// A decoder's layers as a list of operations, which a step replays without going through Python between them.
//
// An operation that is given a Symbol in place of an array is noted instead of run. Shapes are not recorded, so one
// recording serves every batch, and each operation still checks its own.
#pragma once

#include <functional>
#include <memory>

#include "objects.h"

namespace pagerush {

class Recording {
 public:
  using Values = std::vector<Rows>;  // the input, and then each operation's result
  using Operation = std::function<Result(const Values&, const Batch&)>;

  // Returns the place of its result among the values.
  size_t add(Operation operation, const std::vector<size_t>& reads) {
    for (const size_t value : reads) last_readers_.at(value) = operations_.size();
    operations_.push_back({std::move(operation), reads});
    last_readers_.push_back(0);
    return operations_.size();
  }

  // Each value is given up after its last reader, so that a prompt's rows take no more memory than without a recording.
  Result replay(Rows x, const Batch& batch, size_t output) const {
    require(output > 0 && output == operations_.size(), "only the last result can be replayed");
    Values values{x};
    Result result;
    for (size_t i = 0; i < output; ++i) {
      values.emplace_back(result = operations_[i].run(values, batch));
      for (const size_t value : operations_[i].reads) {
        if (last_readers_[value] == i) values[value] = Rows();
      }
    }
    return result;
  }

 private:
  struct Entry {
    Operation run;
    std::vector<size_t> reads;
  };
  std::vector<Entry> operations_;
  std::vector<size_t> last_readers_{0};
};

// A value of a recording. A new one is the input of a new recording.
struct Symbol {
  std::shared_ptr<Recording> recording = std::make_shared<Recording>();
  size_t place = 0;

  // The result of an operation that reads this value and `others`.
  Symbol then(Recording::Operation operation, std::vector<size_t> others = {}) const {
    others.push_back(place);
    return {recording, recording->add(std::move(operation), others)};
  }
};

}  // namespace pagerush
