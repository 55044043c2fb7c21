// Dot products of one word of activations with every column of a panel, built from a target's vector operations.
#pragma once

#include "panel.h"

namespace pagerush::PAGERUSH_TARGET {

inline PanelWords add_dot_halves(PanelWords sum, PanelWords a, int32_t b) {
  return {add_dot_halves(sum.left, a.left, splat(b)), add_dot_halves(sum.right, a.right, splat(b))};
}
inline PanelWords add_dot_bytes(PanelWords sum, PanelWords a, int32_t b) {
  return {add_dot_bytes(sum.left, a.left, splat(b)), add_dot_bytes(sum.right, a.right, splat(b))};
}

}  // namespace pagerush::PAGERUSH_TARGET
