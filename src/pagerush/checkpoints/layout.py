"""The first release's names for what is now in `formats`."""

from pagerush.checkpoints.formats import is_mlx as is_mlx
from pagerush.checkpoints.formats import mtp_prefix

head_prefix = mtp_prefix
