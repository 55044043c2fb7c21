"""A family's checkpoint format: its tensor names and files, in the original and as MLX converts them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

LANGUAGE = "language_model."  # where MLX puts every family's language stack
EXPERT = re.compile(r"(.*)\.experts\.(\d+)\.(\w+)\.weight")
_NESTED = re.compile(r"^model\.(?:language_model\.)+(visual\.)?")


@dataclass(frozen=True)
class CheckpointFormat:
    mlx_prefixes: Sequence[tuple[str, str]] = ()  # the original's and MLX's; the first that matches counts
    towers: tuple[str, ...] = ()  # the prefixes of the vision towers, in MLX
    markup: Sequence[str] = ()  # strings that must be one token each
    splits: Sequence[str] = ()  # the tokenizer's patterns for cutting text, unless it has GPT-2's
    needs: Sequence[str] = ()  # patterns for the files that it cannot do without, beyond config, tokenizer and weights
    has_template: bool = True
    lists_added_tokens: bool = True  # in tokenizer_config.json
    mlx_lm_head: tuple[str, str] | None = None  # the embeddings' and lm_head's names, if MLX stores a tied lm_head
    mlx_adds_one: tuple[str, ...] = ()  # the endings of language norms that multiply by 1 + weight
    # Where fine-tunes differ in their page prompt: a word in a model's name, and its prompt. The first match counts.
    prompts: Sequence[tuple[str, str]] = ()

    def mlx_name(self, name: str) -> str:
        return next((new + name.removeprefix(old) for old, new in self.mlx_prefixes if name.startswith(old)), name)


def original_name(name: str) -> str:
    """transformers 5.5.0 to 5.5.3 repeats `language_model.` in what it saves, and puts the vision tower under it."""
    return _NESTED.sub(lambda found: "model." + (found[1] or LANGUAGE), name)


def is_mlx(names: Sequence[str]) -> bool:
    return any(name.startswith(LANGUAGE) for name in names)


def mtp_prefix(names: Collection[str]) -> str | None:
    """What the names of an MTP head's tensors start with, if there is one among these."""
    endings = ("pre_fc_norm_hidden.weight", "hnorm.weight")
    return next((name.removesuffix(ending) for name in names for ending in endings if name.endswith(ending)), None)
