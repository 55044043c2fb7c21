#import "../style.typ": *
#show: sample.with(font: "Liberation Sans", size: 10pt, header: [Weather station log], number: 12)

= Hourly Precipitation

Each row covers one hour, starting at midnight. The day was dry except for a short shower in the afternoon. A dash
means that there was nothing to report.

#let dry(period) = (period, "0.00", "0.00", 0, "-", "-")

#figure(kind: table, caption: [Table 5. Gauge readings for one day.], ruled(columns: 6, (
  ("Period", "Rain (mm)", "Snow (cm)", "Minutes", "Type", "Fault"),
  ..(dry("Night"),) * 6,
  ..(dry("Morning"),) * 6,
  ..(dry("Afternoon"),) * 2,
  ("Afternoon", "1.40", "0.00", 25, "Shower", "-"),
  ("Afternoon", "0.20", "0.00", 10, "Drizzle", "-"),
  ..(dry("Afternoon"),) * 2,
  ..(dry("Evening"),) * 6,
  ("Total", "1.60", "0.00", 35, "-", "-"),
)))

The gauge was emptied and checked at the end of the day.
