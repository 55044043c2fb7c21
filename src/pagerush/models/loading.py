"""Puts a checkpoint's tensors on a back end, at the precision that `--weights` asks for."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pagerush.backends.affine import Affine, Stored
from pagerush.backends.base import Activation, Array, Backend, Experts, Floats, Matrix, Norm, Precision
from pagerush.backends.cpu.quantizing import Quantizer
from pagerush.checkpoints import Tensors
from pagerush.checkpoints.hub import Want
from pagerush.models.configs import TextConfig

WEIGHTS = ("auto", "bf16", "int8", "int6", "int4")
_FEWER_BITS = {"int6": 6, "int4": 4}
_GROUP = 64
# Reading a row of a memory-mapped table makes its neighbours resident too, and in time the whole table. So an untied
# embedding table is released this often. The lm_head's weights are not, as every step reads many of their rows.
_STEPS_BETWEEN_RELEASES = 16


class Loader:
    """Weights that a checkpoint holds quantised run as they are stored, whatever the setting."""

    def __init__(self, tensors: Tensors, backend: Backend, weights: str, int8: Precision = Precision.INT8) -> None:
        """`int8` is what the language model needs of 8-bit arithmetic."""
        self.tensors = tensors
        self.backend = backend
        self.exact = weights == "bf16"
        self._setting = weights
        self._precision = Precision.EXACT if self.exact else int8
        self._quantizer = Quantizer(_FEWER_BITS[weights], _GROUP, backend.threads) if weights in _FEWER_BITS else None
        self._stored_bits: Counter[int] = Counter()

    def finish(self) -> str:
        """Checks that no tensor is left, and returns what the language model's weights came to."""
        self.tensors.finish()
        if not self._stored_bits:
            return "int8" if self._setting == "auto" else self._setting
        stored = f"int{self._stored_bits.most_common(1)[0][0]}"
        if self._setting not in ("auto", stored):
            logging.getLogger(__name__).warning(
                "this checkpoint is quantised, and its %s weights run as stored", stored
            )
        return f"{stored}-experts" if self.tensors.has_int8_experts else stored

    def gain(self, name: str, width: int, centred: bool = False) -> Floats:
        """What a norm multiplies by. A `centred` norm stores that minus 1, unless a conversion has added the 1 back."""
        weight = self.tensors.floats(f"{name}.weight", width)
        return weight + 1 if centred and not self.tensors.one_added else weight

    def rms_norm(self, name: str, width: int, epsilon: float, centred: bool = False) -> Norm:
        return self.backend.rms_norm(self.gain(name, width, centred), epsilon)

    def layer_norm(self, name: str, width: int, epsilon: float) -> Norm:
        weight, bias = (self.tensors.floats(f"{name}.{part}", width) for part in ("weight", "bias"))
        return self.backend.layer_norm(weight, bias, epsilon)

    def language(self, outputs: Mapping[str, int], inputs: int, activation: Activation = Activation.NONE) -> Matrix:
        """A matrix of the language model, from modules that are stacked along their outputs."""
        return self.matrix([self.stored(name, count, inputs) for name, count in outputs.items()], activation)

    def stored(self, name: str, outputs: int, inputs: int) -> Stored:
        """A module of the language model, for a family that rearranges its rows before `matrix`."""
        return self._reduced(self.tensors.stored(f"{name}.weight", outputs, inputs))

    def matrix(self, parts: Sequence[Stored], activation: Activation = Activation.NONE) -> Matrix:
        return self._released(self.backend.matrix(parts, self._precision, activation=activation))

    def swiglu(self, block: str, hidden_size: int, intermediate_size: int) -> tuple[Matrix, Matrix]:
        halves = {f"{block}.gate_proj": intermediate_size, f"{block}.up_proj": intermediate_size}
        gate_up = self.language(halves, hidden_size, Activation.SWIGLU)
        return gate_up, self.language({f"{block}.down_proj": hidden_size}, intermediate_size)

    def experts(self, block: str, count: int, top_k: int, hidden_size: int, intermediate_size: int) -> Experts:
        up = intermediate_size, hidden_size
        shapes = {"gate_proj": up, "up_proj": up, "down_proj": up[::-1]}

        def networks() -> Iterator[list[Stored]]:
            for parts in zip(
                *(self.tensors.experts(block, part, count, *shape) for part, shape in shapes.items()), strict=True
            ):
                yield [self._reduced(part) for part in parts]
                self.tensors.release()

        return self.backend.experts(networks(), self._precision, top_k)

    def tower(
        self,
        names: Sequence[str],
        outputs: int,
        inputs: int,
        precision: Precision,
        activation: Activation = Activation.NONE,
        *,
        bias: bool = True,
    ) -> Matrix:
        """A matrix outside the language model. If a conversion has quantised it, it is dequantised."""
        parts = [self.tensors.weights(f"{name}.weight", outputs, inputs) for name in names]
        biases = np.concatenate([self.tensors.floats(f"{name}.bias", outputs) for name in names]) if bias else None
        return self._released(self.backend.matrix(parts, precision, bias=biases, activation=activation))

    def _reduced(self, stored: Stored) -> Stored:
        if isinstance(stored, Affine):
            self._stored_bits[stored.bits] += stored.qvalues.size
            return stored
        return self._quantizer(stored) if self._quantizer and stored.shape[-1] % _GROUP == 0 else stored

    def _released(self, matrix: Matrix) -> Matrix:
        self.tensors.release()
        return matrix


def wanted_weights(weights: str) -> Want:
    """Which file a setting takes, where a checkpoint has int8 experts beside its unquantised weights."""
    return "int8" if weights in ("auto", "int8") else "bf16"


class Vocabulary:
    """The embedding table and the lm_head."""

    def __init__(self, loader: Loader, table: str, text: TextConfig) -> None:
        self._backend = backend = loader.backend
        self._tensors, shape = loader.tensors, (text.vocab_size, text.hidden_size)
        untied = "lm_head.weight" in loader.tensors or not text.tied
        self._steps, self._untied_table = 0, f"{table}.weight" if untied else None
        rows = loader.tensors.stored(f"{table}.weight", *shape)
        lm_head = loader.tensors.stored("lm_head.weight", *shape) if untied else rows
        self.embeddings, self.lm_head = rows, lm_head  # as the checkpoint holds them
        self._rows = rows if isinstance(rows, Affine) else backend.table(rows)
        self._quantised = isinstance(lm_head, Affine)
        if isinstance(lm_head, Affine):
            self._packed = backend.matrix([lm_head], Precision.EXACT if loader.exact else Precision.INT8)
        else:
            # The highest logits are recomputed exactly, so the quantised lm_head only has to find them.
            precision = Precision.EXACT if loader.exact else Precision.INT8_FAST
            self._packed = backend.lm_head(backend.table(lm_head) if untied else self._rows, precision)
        loader.tensors.release()

    def embed(self, tokens: Sequence[int]) -> Array:
        if isinstance(self._rows, Affine):
            return self._backend.array(self._rows[np.asarray(tokens)].dequantize())
        return self._backend.embed(self._rows, tokens)

    def logits(self, x: Array) -> Array:
        self._steps += 1
        if self._untied_table and self._steps % _STEPS_BETWEEN_RELEASES == 0:
            self._tensors.release(self._untied_table)
        return self._backend.linear(x, self._packed) if self._quantised else self._backend.logits(x, self._packed)
