#include "pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "memory.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>
#endif

namespace pagerush {
namespace {

// A decoding step is about 250 jobs with a few microseconds of Python between them, and waking a sleeping
// thread takes about 50. So workers spin across such gaps and sleep through longer ones.
constexpr auto kSpinTime = std::chrono::microseconds(500);

// Waits until `ready` holds or kSpinTime has passed, and says which.
template <class Ready>
bool spin_until(const Ready& ready) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 256; ++i) {
      if (ready()) return true;
#if defined(__x86_64__) || defined(_M_X64)
      _mm_pause();
#endif
    }
    std::this_thread::yield();  // on a crowded machine, the thread that we wait for may need this core
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

std::byte* grow(Block& block, size_t bytes) {
  if (block.size() < bytes) block = Block(bytes);
  return block.data();
}

}  // namespace

struct Pool::State {
  int threads = 1;
  Block shared, per_thread;

  // The job. It cannot change while a claimed task is unfinished, so it is read only after a claim.
  const void* closure = nullptr;
  Call call = nullptr;
  int tasks = 0;

  alignas(64) std::atomic<int> unclaimed{0};
  alignas(64) std::atomic<int> unfinished{0};
  alignas(64) std::atomic<int> sleepers{0};
  std::mutex mutex;
  std::condition_variable wake;
  bool closing = false;

  void take_tasks(int thread) {
    for (int left = unclaimed.load(); left > 0;) {
      if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
      call(closure, tasks - left, thread);
      unfinished.fetch_sub(1);
      left = unclaimed.load();
    }
  }

  void work(int thread) {
    const auto has_work = [this] { return unclaimed.load() > 0; };
    for (;;) {
      if (!spin_until(has_work)) {
        std::unique_lock lock(mutex);
        ++sleepers;
        wake.wait(lock, [&] { return closing || has_work(); });
        --sleepers;
        if (closing) return;
      }
      take_tasks(thread);
    }
  }
};

// Workers are detached and share the state, so a forked child, which has none of them, never waits for one.
Pool::Pool(int threads) : state_(std::make_shared<State>()) {
  state_->threads = threads;
  for (int thread = 1; thread < threads; ++thread) {
    std::thread([state = state_, thread] { state->work(thread); }).detach();
  }
}

Pool::~Pool() {
  std::lock_guard lock(state_->mutex);
  state_->closing = true;
  state_->wake.notify_all();
}

int Pool::threads() const { return state_->threads; }

std::byte* Pool::shared_scratch(size_t bytes) { return grow(state_->shared, bytes); }

std::byte* Pool::thread_scratch(size_t bytes) { return grow(state_->per_thread, bytes * state_->threads); }

void Pool::dispatch(int tasks, const void* closure, Call call) {
  State& state = *state_;
  if (tasks == 1 || state.threads == 1) {
    for (int task = 0; task < tasks; ++task) call(closure, task, 0);
    return;
  }
  state.closure = closure;
  state.call = call;
  state.tasks = tasks;
  state.unfinished.store(tasks);
  state.unclaimed.store(tasks);
  if (state.sleepers.load() > 0) {
    std::lock_guard lock(state.mutex);
    state.wake.notify_all();
  }
  state.take_tasks(0);
  while (!spin_until([&] { return state.unfinished.load() == 0; })) {
  }
}

}  // namespace pagerush
