#import "../style.typ": *
#show: sample.with(font: "Liberation Sans", size: 10.5pt, header: [Garden water supply: annual report], number: 1)

#title[Rainwater Collection Report]

= Summary

The garden collects rain from three roofs and stores it in two covered tanks. In its first full year the system
supplied most of the water used on the vegetable beds. Mains water was needed only during five dry weeks in late
summer.

= Method

The volume collected from a roof depends on its area, the depth of rain and a runoff coefficient that allows for
splashing and evaporation. The total is the sum over all roofs:

#formula(`V = \sum_{i=1}^{n} c_{i} A_{i} h`, $ V = sum_(i=1)^n c_i A_i h $)

= Results

The gauge recorded 600 mm of rain. The workshop gave more water than the other two roofs together.

#ruled(columns: 4, (
  ("Roof", "Area (sq m)", "Coefficient", "Volume (litres)"),
  ("Workshop", 48, "0.90", "25,920"),
  ("Greenhouse", 30, "0.85", "15,300"),
  ("Tool shed", 12, "0.75", "5,400"),
))

= Next steps

- Add a third tank to hold the spring overflow.
- Clear the gutters in April and again in November.
- Fit a meter to the outlet and read it every week.
