// Finds which of the compiled instruction sets this processor has.
#include <vector>

#include "kernels.h"

#if defined(PAGERUSH_HAS_AVX2) && defined(_MSC_VER)
#include <intrin.h>
#endif

namespace pagerush {

namespace portable {
extern const Kernels kKernels;
}

#ifdef PAGERUSH_HAS_AVX2
namespace avx2 {
extern const Kernels kKernels;
}

static bool has_avx2() {
#ifdef _MSC_VER
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const bool fma = basic[2] & (1 << 12), saves_state = basic[2] & (1 << 27);
  return fma && saves_state && (_xgetbv(0) & 6) == 6 && (extended[1] & (1 << 5));
#else
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
}
#endif

const Kernels* const* supported_targets() {
  static const auto targets = [] {
    std::vector<const Kernels*> found;
#ifdef PAGERUSH_HAS_AVX2
    if (has_avx2()) found.push_back(&avx2::kKernels);
#endif
    found.push_back(&portable::kKernels);
    found.push_back(nullptr);
    return found;
  }();
  return targets.data();
}

}  // namespace pagerush
