"""From the user's documents to a head's folder."""

import logging
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagerush.checkpoints.container import Container, Header, write_tensors
from pagerush.checkpoints.files import HEAD, HEAD_VOCABULARY, INDEX, weight_files, write_json
from pagerush.checkpoints.formats import is_mlx, mtp_prefix
from pagerush.conversion import Converter
from pagerush.errors import InputError, ModelError, OutputError, UsageError
from pagerush.models import find_model
from pagerush.options import Options
from pagerush.training.plan import Plan
from pagerush.training.transcripts import Transcript, transcribe

_REPORT, _TRANSCRIPTS = "training.json", "transcripts"
_log = logging.getLogger(__name__)


def train_head(converter: Converter, inputs: Sequence[Path], options: Options, plan: Plan, out: Path) -> dict[str, Any]:
    """Writes the head, and returns what training.json holds."""
    if not find_spec("torch"):
        raise ModelError('training needs torch; run pip install ".[train]" in the pagerush checkout')
    if out.is_file() or (out / "config.json").exists() or ((out / HEAD).exists() and not (out / _TRANSCRIPTS).is_dir()):
        raise UsageError(
            f"{out}: it is a file, or holds a model or a head that was not trained here; choose another --out"
        )
    transcripts, problems = transcribe(converter, inputs, options, out / _TRANSCRIPTS)
    training, validation = split(transcripts, plan)

    import torch

    from pagerush.backends.torch import TorchBackend
    from pagerush.training.trainer import Trainer

    settings, model = converter.settings, converter.load().model
    if settings.threads:
        torch.set_num_threads(settings.threads)
    place = model.backend.device.place if isinstance(model.backend, TorchBackend) else torch.device("cpu")
    sizes = {
        name: {"documents": len({t.document for t in part}), "tokens": sum(len(t.reply) for t in part)}
        for name, part in (("training", training), ("validation", validation))
    }
    _log.info("training on %s with %d tokens", place, sizes["training"]["tokens"])
    trainer = Trainer(model, settings.head_variant, training, plan, place)
    before, after = trainer.train(validation)

    prefix = model.mtp_config.names.prefix
    tensors = {
        prefix + name.lstrip("."): values.cpu().bfloat16().view(torch.uint16).numpy()
        for name, values in trainer.parameters.by_name.items()
    }
    report = {"format": 1, "model": settings.model, **sizes, "unreadable": problems, "before": before, "after": after}
    files = {HEAD_VOCABULARY: {"format": 1, "tokens": trainer.tokens.tolist()}, _REPORT: report}
    if index := _index(find_model(settings.model, settings.revision, "settings")[1], tensors):
        files[INDEX] = index
    _write(out, tensors, files)
    return report


def split(transcripts: Sequence[Transcript], plan: Plan) -> tuple[list[Transcript], list[Transcript]]:
    """By document, since pages of one document are too alike to test on."""
    documents = sorted({transcript.document for transcript in transcripts})
    if len(documents) < 2:
        raise InputError(
            f"{len(documents)} of the documents gave usable text, and one must be held out; give two or more"
        )
    count = min(len(documents) - 1, max(1, round(plan.validation * len(documents))))
    held = set(np.random.default_rng(plan.seed).permutation(documents)[:count])
    return [t for t in transcripts if t.document not in held], [t for t in transcripts if t.document in held]


def _index(body: Path, head: dict[str, NDArray[Any]]) -> dict[str, Any] | None:
    """One that covers the body and the head, by which vLLM finds a Qwen3.5 head. It has no use for any other."""
    entries = {path: Container([path]).entries for path in weight_files(body) if path.exists()}
    names = [name for part in entries.values() for name in part]
    if is_mlx(names) or not any(".linear_attn." in name for name in names):
        return None
    old = mtp_prefix(names) or "mtp."
    kept = {
        name: (path, entry)
        for path, part in entries.items()
        for name, entry in part.items()
        if not name.startswith(old)
    }
    size = sum(entry.values().nbytes for _, entry in kept.values()) + sum(values.nbytes for values in head.values())
    homes = {name: path.name for name, (path, _) in kept.items()} | dict.fromkeys(head, HEAD)
    return {"metadata": {"total_size": size}, "weight_map": homes}


def _write(out: Path, tensors: dict[str, NDArray[Any]], files: dict[str, dict[str, Any]]) -> None:
    """An earlier head is replaced only once all of the new one is stored."""
    try:
        headers = [Header(name, "BF16", values.shape) for name, values in tensors.items()]
        write_tensors(out / f"{HEAD}.partial", headers, tensors.values(), {"format": "pt"})
        for name, content in files.items():
            write_json(out / f"{name}.partial", content)
        for name in (*files, HEAD):
            os.replace(out / f"{name}.partial", out / name)
    except OSError as error:
        raise OutputError(
            f"{out}: {error.strerror}; free some space and run it again, as the transcripts are kept"
        ) from None
