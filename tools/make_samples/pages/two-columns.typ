#import "../style.typ": *
#show: sample.with(header: [Notes on kitchen science], number: 4)

#align(center, title[Temperature and the Rising of Bread])
#v(1em)

#columns(2, gutter: 24pt)[
  == 1 Introduction

  Bread rises because yeast turns sugar into carbon dioxide and alcohol. The gas collects in small bubbles that
  were folded into the dough during mixing, and a network of gluten keeps it from escaping. The speed of the
  process depends strongly on temperature, which makes warmth the easiest thing for a baker to control.

  == 2 Procedure

  One batch of dough was made from white flour, water, salt and dried yeast. It was divided into three equal
  pieces, and each piece was pressed into a jar with straight sides. The first jar was kept in a refrigerator, the
  second on a table and the third in a warm cupboard.

  The height of the dough was marked every fifteen minutes until it had doubled. All three pieces were then shaped
  and baked in the same way.

  #colbreak()
  == 3 Observations

  The warm dough doubled in just under an hour, and the dough on the table took about twice as long. The cold
  dough rose a little while it was cooling and then slowed sharply. It reached the mark on the following morning.

  After baking, the three loaves were similar in size. The cold loaf had the darkest crust and the most uneven
  crumb, while the warm loaf was pale and smelled strongly of yeast.

  == 4 Discussion

  A slow rise gives enzymes more time to release sugars from the flour, and these sugars brown in the oven. A
  recipe that states only a waiting time is therefore incomplete. It is more reliable to watch the volume of the
  dough than to watch the clock.
]
