// The one thread pool. Kernels split their work into tasks whose results do not depend on who runs them.
#pragma once

#include <cstddef>
#include <memory>

namespace pagerush {

class Pool {
 public:
  explicit Pool(int threads);
  ~Pool();

  int threads() const;

  // Calls body(task, thread) for every task below `tasks`, and returns when all are done. The caller takes
  // part as thread 0. Bodies must not throw, and only one caller may use the pool at a time.
  template <class Body>
  void run(int tasks, const Body& body) {
    dispatch(tasks, &body, [](const void* closure, int task, int thread) {
      (*static_cast<const Body*>(closure))(task, thread);
    });
  }

  // Working memory, aligned to 64 bytes, that lasts until it is next asked for. Ask before `run`.
  std::byte* shared_scratch(size_t bytes);
  // The same, with `bytes` (a multiple of 64) for each thread, one after another.
  std::byte* thread_scratch(size_t bytes);

 private:
  using Call = void (*)(const void*, int, int);
  void dispatch(int tasks, const void* closure, Call call);

  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace pagerush
