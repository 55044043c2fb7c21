// PanelWords, a word for each of a panel's 16 columns, as two vectors on the targets whose vectors hold 8.
#pragma once

namespace pagerush::PAGERUSH_TARGET {

struct PanelWords {
  Words left, right;
};

inline PanelWords load_panel(const int32_t* p) { return {load(p), load(p + kLanes)}; }
inline PanelWords splat_panel(int32_t x) { return {splat(x), splat(x)}; }
inline Words half_of(PanelWords a, int half) { return half ? a.right : a.left; }
inline PanelWords to_high_halves(PanelWords a) { return {shift_left<16>(a.left), shift_left<16>(a.right)}; }

}  // namespace pagerush::PAGERUSH_TARGET
