#import "../style.typ": *
#show: sample.with(header: [Energy use in a small building], number: 6)

#let output = (
  Jan: 110, Feb: 170, Mar: 290, Apr: 410, May: 480, Jun: 510,
  Jul: 495, Aug: 440, Sep: 340, Oct: 225, Nov: 130, Dec: 85,
)

#let chart = box(width: 380pt, height: 205pt, {
  set text(font: "Liberation Sans", size: 8pt)
  let (x0, y0, step, unit) = (44pt, 186pt, 28pt, 0.3pt)
  let at(x, y, body) = place(top + left, dx: x, dy: y, body)
  for level in range(0, 601, step: 100) {
    let y = y0 - level * unit
    at(x0, y, line(length: 12 * step, stroke: 0.4pt + luma(190)))
    at(x0 - 25pt, y - 3pt, box(width: 20pt, align(right)[#level]))
  }
  for (i, (month, energy)) in output.pairs().enumerate() {
    let x = x0 + i * step
    at(x + 5pt, y0 - energy * unit, rect(width: step - 10pt, height: energy * unit, fill: rgb("#3b6ea5")))
    at(x, y0 + 6pt, box(width: step, align(center, month)))
  }
  at(x0, y0 - 600 * unit, rect(width: 12 * step, height: 600 * unit, stroke: 0.6pt))
  at(4pt, 72pt, rotate(-90deg, reflow: true)[Energy (kWh)])
})

= Solar Output Through the Year

Ten solar panels were fitted to the south side of the library roof. A meter beside the inverter records the energy
they deliver, and it is read on the last day of each month. The chart shows the first twelve readings.

#figure(reads-as("", chart), caption: [Figure 3. Energy delivered by the panels in each month.])

Output peaked in June at 510 kWh, six times the amount delivered in December. Most of the difference comes from
the length of the day and the height of the sun. In winter a row of trees also shades the lower panels until the
middle of the morning.

From April to August the panels produced more than the building used, and the surplus went to the grid. A battery
would cover the summer evenings, but it could not carry that surplus into the darker half of the year.
