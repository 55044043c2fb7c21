#import "../style.typ": *
#show: sample.with(paper: "a4", header: [Seed trial results], number: 8)

= Germination Indoors and Outdoors

Two hundred seeds of each crop were sown in the second week of April, half in trays under glass and half in an
open bed. Seedlings were counted every morning for four weeks. The table gives the share of seeds that came up and
the median number of days they took.

#let down(count, body) = table.cell(rowspan: count, align: left + top, body)
#let across(count, body) = table.cell(colspan: count, align: center, body)

#figure(kind: table, caption: [Table 2. Germination by crop and place of sowing.], ruled(
  columns: 6,
  head: 2,
  align: (x, _) => if x < 2 { left } else { right },
  (
    (down(2)[Group], down(2)[Crop], across(2)[Under glass], across(2)[Open bed]),
    ("Rate (%)", "Days", "Rate (%)", "Days"),
    (down(3)[Roots], "Carrot", 82, 9, 64, 17),
    ("Radish", 96, 4, 91, 6),
    ("Parsnip", 68, 15, 47, 24),
    (down(3)[Leaves], "Lettuce", 93, 3, 78, 8),
    ("Spinach", 74, 7, 81, 12),
    ("Cabbage", 90, 5, 76, 10),
    (down(2)[Pods], "Pea", 94, 6, 85, 13),
    ("Runner bean", 87, 8, 38, 19),
    (across(2)[Mean of all crops], "85.5", "7.1", "70.0", "13.6"),
  ),
))

Every crop came up sooner under glass, and all but spinach came up in greater numbers. The gap was widest for
runner beans, which tend to rot in cold, wet soil. Radishes did well in both places and gain little from being
started indoors.
