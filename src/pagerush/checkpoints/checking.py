"""Finds the damage that conversions do to a checkpoint, and writes a mended copy."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pagerush.checkpoints.container import Container
from pagerush.checkpoints.files import (
    INDEX,
    SINGLE,
    head_file,
    new_folder,
    read_json,
    side_files,
    weight_files,
    write_json,
)
from pagerush.checkpoints.formats import CheckpointFormat, is_mlx
from pagerush.checkpoints.mending import is_byte_level, mended_tokenizer, tokenizer_settings
from pagerush.checkpoints.prompts import record_prompt
from pagerush.checkpoints.quantizing import copied, write_items
from pagerush.checkpoints.tokenizer import Tokenizer
from pagerush.errors import ModelError

_TEMPLATES = ("chat_template.jinja", "chat_template.json")
_TEMPLATE_HOLDERS = ("tokenizer_config.json", "processor_config.json")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")


class Finding(NamedTuple):
    kind: str
    detail: str


def check(folder: Path, fmt: CheckpointFormat) -> list[Finding]:
    findings = list(_tokenizer_findings(folder, fmt))
    if not fmt.has_template and (places := _templates(folder)):
        detail = f"{' and '.join(places)} would wrap the prompt in roles that the model never saw"
        findings.append(Finding("spurious chat template", detail))
    if modules := _quantised_towers(Container(weight_files(folder)), fmt):
        detail = f"{len(modules)} of their matrices have lost precision, such as {modules[0]}"
        findings.append(Finding("quantised vision towers", detail))
    return findings


def _tokenizer_findings(folder: Path, fmt: CheckpointFormat) -> Iterator[Finding]:
    broken = Tokenizer(folder).broken(fmt)
    content, settings = read_json(folder / "tokenizer.json"), tokenizer_settings(folder)
    listed = settings.get("added_tokens_decoder") or {}
    unlisted = [entry for entry in content.get("added_tokens") or () if str(entry["id"]) not in listed]
    if fmt.lists_added_tokens and unlisted:
        yield Finding("stripped tokenizer_config.json", f"it lacks {len(unlisted)} added tokens of tokenizer.json")
    if broken:
        yield Finding("broken markup tokens", f"{' '.join(broken)} do not become one token and come back")
    if steps := [step for step in ("pre_tokenizer", "decoder") if not is_byte_level(content.get(step))]:
        yield Finding("raw byte markers", f"tokenizer.json has lost its byte-level {' and '.join(steps)}")
    elif settings.get("tokenizer_class") == "LlamaTokenizer":
        yield Finding("raw byte markers", "tokenizer_class is LlamaTokenizer, which leaves Ġ and Ċ in decoded text")


def _templates(folder: Path) -> list[str]:
    inside = (
        name for name in _TEMPLATE_HOLDERS if (folder / name).exists() and read_json(folder / name).get("chat_template")
    )
    return [*(name for name in _TEMPLATES if (folder / name).exists()), *inside]


def _quantised_towers(weights: Container, fmt: CheckpointFormat) -> list[str]:
    scales = (name for name in weights.entries if name.startswith(fmt.towers) and name.endswith(".scales"))
    return sorted(name.removesuffix(".scales") for name in scales)


def repair(folder: Path, fmt: CheckpointFormat, out: Path, original: Path | None = None) -> None:
    """Only the `original` can give back quantised towers, or tokens that are gone from every file."""
    with new_folder(out) as made:
        for path in side_files(folder):
            shutil.copyfile(path, made / path.name)
        if original and any(_tokenizer_findings(made, fmt)):
            for path in side_files(original):
                if path.name in _TOKENIZER_FILES:
                    shutil.copyfile(path, made / path.name)
        if any(_tokenizer_findings(made, fmt)):
            _mend_tokenizer(made, fmt)
        for name in [] if fmt.has_template else _templates(made):
            if name in _TEMPLATES:
                (made / name).unlink()
            else:
                write_json(made / name, {k: v for k, v in read_json(made / name).items() if k != "chat_template"})

        record_prompt(folder, fmt, made)
        if head := head_file(folder):
            (place := made / head.relative_to(folder)).parent.mkdir(exist_ok=True)
            shutil.copyfile(head, place)
        weights = Container(weight_files(folder))
        if original and (modules := _quantised_towers(weights, fmt)):
            _restore_towers(made, weights, modules, original, fmt)
        else:
            for path in {*weight_files(folder), *weight_files(folder, int8=True), *folder.glob(INDEX)}:
                shutil.copyfile(path, made / path.name)


def _mend_tokenizer(folder: Path, fmt: CheckpointFormat) -> None:
    content, settings = mended_tokenizer(folder, fmt), tokenizer_settings(folder)
    if content != read_json(folder / "tokenizer.json"):
        write_json(folder / "tokenizer.json", content)
    added = {str(entry["id"]): {k: v for k, v in entry.items() if k != "id"} for entry in content["added_tokens"]}
    # This class takes tokenizer.json as it is, in every version of transformers.
    settings |= {"added_tokens_decoder": added, "tokenizer_class": "PreTrainedTokenizerFast"}
    write_json(folder / "tokenizer_config.json", settings)


def _restore_towers(made: Path, weights: Container, modules: list[str], original: Path, fmt: CheckpointFormat) -> None:
    whole = Container(weight_files(original)).entries
    whole = whole if is_mlx(list(whole)) else {fmt.mlx_name(name): entry for name, entry in whole.items()}
    entries = dict(weights.entries)
    for module in modules:
        name, scales = f"{module}.weight", entries.pop(f"{module}.scales")
        entries.pop(f"{module}.biases", None)
        if name not in whole or f"{module}.scales" in whole or whole[name].shape[:-1] != scales.shape[:-1]:
            raise ModelError(
                f"{original}: it has no unquantised {name} of that shape; give the model that was converted"
            )
        entries[name] = whole[name]
    write_items(made / SINGLE, [copied(name, entry) for name, entry in entries.items()], weights, {"format": "mlx"})

    config = read_json(made / "config.json")
    for key in ("quantization", "quantization_config"):
        if isinstance(config.get(key), dict):
            config[key] = {name: value for name, value in config[key].items() if name not in modules}
    write_json(made / "config.json", config)
