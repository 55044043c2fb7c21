"""The default batch size on a GPU, from its free memory."""

from pagerush.models import Model

_CACHE_SHARE = 0.5  # of free memory; the rest is for the encoder's and the prefill's activations, and for graphs
_PAGE_PROMPT = 8192  # tokens; an A4 page at its family's own resolution takes 5,000 at most


def fitting_batch_size(model: Model) -> int | None:
    """How many pages' KV caches fit, up to what the back end wants. None if the model is on the host."""
    free = model.backend.free_bytes()
    if free is None:
        return None
    slides = model.slack and not model.recurrent  # such a cache hardly grows beyond the prompt
    reply = 0 if slides else model.reply_tokens or model.context
    each = model.cache_bytes(min(model.context, _PAGE_PROMPT + reply))
    return max(1, min(model.backend.schedule.sequences, int(free * _CACHE_SHARE) // each))
