// What this machine can do at best: multiply-adds from registers, and reads from memory. Needs AVX2.
// Usage: limits THREADS. Prints JSON, in billions of operations or bytes a second.
#include <immintrin.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

namespace {

constexpr long kRounds = 20'000'000;
constexpr int kSums = 12;  // enough independent chains to hide every latency
constexpr size_t kBytes = size_t{1} << 30;

// The best of five runs of body(thread) on every thread at once, as billions of `work` a second.
template <class Body>
double rate(int threads, double work, const Body& body) {
  double best = 0;
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> team;
    for (int thread = 0; thread < threads; ++thread) team.emplace_back(body, thread);
    for (std::thread& member : team) member.join();
    best = std::max(best, work / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best / 1e9;
}

template <class Step>
double arithmetic(int threads, int products, const Step& step) {
  return rate(threads, 2.0 * products * kSums * kRounds * threads, [&](int) {
    __m256i sums[kSums] = {};
    const __m256i zero = _mm256_setzero_si256();
    for (long round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
      for (__m256i& sum : sums) step(sum, zero);
    }
  });
}

// Each thread reads kStreams distant ranges at once. Four are much faster than one, and more add nothing.
template <int kStreams>
double bandwidth(int threads) {
  auto* data = static_cast<char*>(std::aligned_alloc(2 << 20, kBytes));
#ifdef MADV_HUGEPAGE
  madvise(data, kBytes, MADV_HUGEPAGE);
#endif
  std::memset(data, 1, kBytes);
  const size_t length = kBytes / threads / kStreams / 64 * 64 - 64 * 17;  // so that streams fall in different cache sets
  const double best = rate(threads, length * kStreams * threads, [&](int thread) {
    for (const char *at = data + thread * kStreams * length, *end = at + length; at < end; at += 64) {
#pragma GCC unroll 4
      for (int stream = 0; stream < kStreams; ++stream) {
        const auto* line = reinterpret_cast<const __m256i*>(at + stream * length);
        asm volatile("" ::"x"(line[0]), "x"(line[1]));
      }
    }
  });
  std::free(data);
  return best;
}

}  // namespace

int main(int count, char** arguments) {
  const int threads = count > 1 ? std::atoi(arguments[1]) : 1;
  const double float32 = arithmetic(threads, 8, [](__m256i& sum, __m256i x) {
    asm volatile("vfmadd231ps %1, %1, %0" : "+x"(sum) : "x"(x));
  });
  const double int16 = arithmetic(threads, 16, [](__m256i& sum, __m256i x) {
    __m256i product;
    asm volatile("vpmaddwd %2, %2, %1; vpaddd %1, %0, %0" : "+x"(sum), "=&x"(product) : "x"(x));
  });
  const double int8 = arithmetic(threads, 32, [](__m256i& sum, __m256i x) {
    __m256i product;
    asm volatile("vpmaddubsw %2, %2, %1; vpaddw %1, %0, %0" : "+x"(sum), "=&x"(product) : "x"(x));
  });
  std::printf("{\"float32\": %.1f, \"int16\": %.1f, \"int8\": %.1f, \"memory\": %.1f, \"one_stream\": %.1f}\n",
              float32, int16, int8, bandwidth<4>(threads), bandwidth<1>(threads));
}
