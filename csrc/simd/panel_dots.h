// Products with a panel, made from a target's products of vectors. One word serves every column.
#pragma once

#include "two_halves.h"

namespace pagerush::PAGERUSH_TARGET {

inline PanelWords add_dot_halves(PanelWords sum, PanelWords a, int32_t b) {
  return {add_dot_halves(sum.left, a.left, splat(b)), add_dot_halves(sum.right, a.right, splat(b))};
}
inline PanelWords add_dot_bytes(PanelWords sum, PanelWords a, int32_t b) {
  return {add_dot_bytes(sum.left, a.left, splat(b)), add_dot_bytes(sum.right, a.right, splat(b))};
}

}  // namespace pagerush::PAGERUSH_TARGET
