"""Figures, with their labels and captions."""
