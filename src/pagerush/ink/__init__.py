"""Pixels to lines of ink and rules, without reading them."""
