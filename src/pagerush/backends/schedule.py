"""How much work a back end wants at once. The engine's scheduler follows it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """The defaults suit a CPU, which one tile already fills, and where the clock sees the work as it is done."""

    sequences: int = 4  # the most in a default batch that is sized from `Backend.free_bytes`
    admissions: int = 1  # requests that are encoded and prefilled together
    tiles: int = 1  # that an encoder takes in one pass
    prefill_rows: int | None = None  # in a step, over all prompts; None fits them to a slice of time
    decode_rows: int | None = None  # in a step, drafts included, which the sequences share equally; None is no limit
    picks_together: bool = False  # one `Backend.pick` chooses all of a step's tokens
    runs_ahead: bool = False  # the next step is queued before this one's picks are read; needs `picks_together`


# These follow from shapes and memory. None has been tuned on a device.
GPU_SCHEDULE = Schedule(
    sequences=32,  # leaves each a token and a draft of seven within `decode_rows`
    admissions=4,  # at 1,000 to 5,000 tokens a page, their prompts about fill `prefill_rows`
    tiles=16,  # about a page; at 1,024 patches a tile, an MLP of 3,072 then holds 200 MB
    prefill_rows=8192,  # an MLP of 8,192 then holds 270 MB
    decode_rows=256,  # the largest step that is recorded as a graph; its logits are 250 MB for 250,000 tokens
    picks_together=True,
)
