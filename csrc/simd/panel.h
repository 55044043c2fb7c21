// PanelWords, a word for each of a panel's columns, which fill two vectors.
#pragma once

namespace pagerush::PAGERUSH_TARGET {

struct PanelWords {
  Words left, right;
};

inline PanelWords load_panel(const int32_t* p) { return {load(p), load(p + kLanes)}; }
inline PanelWords splat_panel(int32_t x) { return {splat(x), splat(x)}; }
inline Words half_of(PanelWords a, int half) { return half ? a.right : a.left; }

}  // namespace pagerush::PAGERUSH_TARGET
