"""The Triton kernels. Each has a twin of the same name in `plain`.

No sum's order is chosen by the number of rows, so that batching and drafts should leave a row's result alone.
Row counts and layer numbers are never specialised on, so a model compiles a fixed, small set of kernels.
"""

from pagerush.backends.torch.kernels.attention import cached_attention
from pagerush.backends.torch.kernels.delta import delta_rule
from pagerush.backends.torch.kernels.matmul import linear, pack
from pagerush.backends.torch.kernels.moe import moe
from pagerush.backends.torch.kernels.norm import normalize
from pagerush.backends.torch.kernels.plan import batch

__all__ = ["batch", "cached_attention", "delta_rule", "linear", "moe", "normalize", "pack"]
