"""The page prompt of a checkpoint, in a family whose fine-tunes are each trained on their own."""

from pathlib import Path

from pagerush.checkpoints.files import PROMPT, read_json, write_json
from pagerush.checkpoints.formats import CheckpointFormat
from pagerush.errors import ModelError

_NAMING_FOLDERS = 3  # the Hugging Face cache keeps a model in models--OWNER--NAME/snapshots/COMMIT


def checkpoint_prompt(folder: Path, fmt: CheckpointFormat) -> str | None:
    """The one that the folder records, or else the one that its name suggests. None if the family has only one."""
    if not fmt.prompts:
        return None
    if (path := folder / PROMPT).exists():
        if not (isinstance(prompt := read_json(path).get("prompt"), str) and prompt.strip()):
            raise ModelError(f'{path}: it has no "prompt"; give the text that the model was trained on')
        return prompt
    name = "/".join(folder.resolve().parts[-_NAMING_FOLDERS:]).lower()
    return next((prompt for word, prompt in fmt.prompts if word in name), None)


def record_prompt(folder: Path, fmt: CheckpointFormat, copy: Path) -> None:
    """Keeps a copy's prompt from depending on the name that it is given."""
    if prompt := checkpoint_prompt(folder, fmt):
        write_json(copy / PROMPT, {"format": 1, "prompt": prompt})
