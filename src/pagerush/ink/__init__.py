"""Pixels to lines of ink and rules, without reading them.

`lettering` gives each line of a scan its box. `writing` is quicker, and tells how much of a picture is lines of text,
how tall they are and which way up. `labels` counts the letters among the bars and colours of a figure.
"""
