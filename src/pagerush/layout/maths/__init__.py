"""Formulas, as LaTeX from the glyphs of the text layer."""
