"""The back end for Apple silicon. Importing it imports MLX."""

from pagerush.backends.mlx.backend import MlxBackend

__all__ = ["MlxBackend"]
