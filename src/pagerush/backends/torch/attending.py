"""torch's attention, a chunk of queries at a time where it has no fused kernel, as on many AMD cards.

Unfused, it holds every score at once: 16 heads over a page of 15,000 patches would take 14 GB.
"""

import torch
from torch import Tensor
from torch.backends import cuda
from torch.nn.functional import scaled_dot_product_attention

MOST_SCORES = 1 << 26  # 256 MiB in float32, and as much again for the softmax; that page's chunks have 280 queries


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    """Over [batch, heads, rows, head size]. The last two axes of `mask` are queries and keys."""
    batch, heads, rows, _ = queries.shape
    grouped, chunk = heads != keys.shape[1], max(1, MOST_SCORES // (batch * heads * keys.shape[2]))
    if rows <= chunk or _is_fused(queries, keys, values, mask, grouped):
        return scaled_dot_product_attention(queries, keys, values, mask, enable_gqa=grouped)
    attended = []
    for start in range(0, rows, chunk):
        part = slice(start, start + chunk)
        seen = None if mask is None else mask[..., part, :]
        attended.append(scaled_dot_product_attention(queries[:, :, part], keys, values, seen, enable_gqa=grouped))
    return torch.cat(attended, dim=2)


def _is_fused(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, grouped: bool) -> bool:
    if not queries.is_cuda:
        # The same switch governs the kernel for the CPU, which takes any shape.
        return bool(cuda.flash_sdp_enabled())  # type: ignore[no-untyped-call]
    call = cuda.SDPAParams(queries, keys, values, mask, 0.0, False, grouped)
    return cuda.can_use_flash_attention(call) or cuda.can_use_efficient_attention(call)
