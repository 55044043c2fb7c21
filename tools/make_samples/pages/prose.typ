#import "../style.typ": *
#show: sample.with(paper: "a4", header: [Rivers and their valleys], number: 27)

= How a River Bends

A river that crosses a flat plain seldom runs straight for long. Any small obstacle, such as a fallen tree or a
patch of firmer clay, pushes the current toward one bank. The water there moves faster and begins to cut into the
soil, while the slower water on the opposite side drops the sand it was carrying. Over many seasons the slight
curve grows into a broad loop called a _meander_.

The two banks of a bend look quite different. The outer bank is steep and often bare, with roots hanging over a
deep pool. The inner bank slopes gently and is made of loose gravel and sand, on which willows soon take hold.
Because one side is worn away at about the rate at which the other is built up, the channel keeps its width even
as it travels across the valley floor.

As a loop widens, the neck of land between its ends becomes narrower. Sooner or later a flood breaks through, and
the river takes the shorter and steeper path. Silt then seals both ends of the old channel and leaves a curved
lake. Reeds spread inward from its edges, the lake turns into a marsh, and the marsh eventually becomes a meadow.

These changes can be read in the landscape long afterward. Seen from the air, former channels show as dark arcs in
ploughed fields, because their fine soil holds more moisture. Old boundaries sometimes follow a course that the
water abandoned centuries ago, so that a field belongs to the village on the far side of the river.
