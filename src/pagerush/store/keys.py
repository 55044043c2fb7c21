"""What a stored page is keyed by: its file's content, and all that decides how it is read."""

import hashlib
import json
import os
from functools import cached_property
from pathlib import Path

from pagerush.errors import ModelError
from pagerush.models import find_family, find_model
from pagerush.options import Options
from pagerush.pages import Source
from pagerush.settings import Settings
from pagerush.store.pages import PageFolder

_MODEL_FILES = (".safetensors", ".json", ".jinja")


class Store:
    """The pages kept under an output folder. `layout` names the detector that reading by regions uses.

    What changes only the speed is no part of a key: threads, batch size, drafts, heads, devices.
    """

    def __init__(self, out: Path, settings: Settings, options: Options, layout: str) -> None:
        self.out = out
        self._settings, self._options, self._layout = settings, options, layout

    def key(self, source: Source) -> str:
        return hashlib.sha256(f"{source.digest()} {self.recipe}".encode()).hexdigest()[:32]

    def pages(self, key: str) -> PageFolder:
        return PageFolder(self.out, key)

    def moved(self) -> "Store":
        """The same store for a process in another folder, or on another machine."""
        store = Store(self.out.absolute(), self._settings, self._options, self._layout)
        store.recipe = self.recipe
        return store

    def check_model(self, settings: Settings) -> None:
        """Each machine has its own cache of hub models, which may hold another commit."""
        if json.dumps(_model_identity(settings)) != json.dumps(json.loads(self.recipe)["model"]):
            raise ModelError(f"it has another copy of {settings.model}; give a commit as --revision, or share a folder")

    @cached_property
    def recipe(self) -> str:
        """Stored pages outlive releases, so a new setting may enter this only where it is not at its default."""
        settings, options = self._settings, self._options
        family = find_family(settings.model, settings.revision)
        mode = options.mode or family.modes[0]
        facts = {
            "model": _model_identity(settings),
            "weights": settings.weights,
            "ngram_size": settings.ngram_size,
            "mode": mode,
            "dpi": float(options.dpi or family.dpi),
            "prompt": options.prompt,
            "max_tokens": options.max_tokens,
            "rotate": options.rotate,
            "figures": options.figures,
            "layout": self._layout if mode == "regions" else None,
            "pages": options.pages if mode == "multi-page" else None,  # they are each other's context
        }
        return json.dumps(facts, sort_keys=True)


def _model_identity(settings: Settings) -> object:
    """A hub model's commit, or the sizes and times of a folder's files."""
    folder = find_model(settings.model, settings.revision, "settings")[1]
    if not os.path.isdir(os.path.expanduser(settings.model)):
        return folder.name
    files = sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES and path.is_file())
    return [(path.name, path.stat().st_size, int(path.stat().st_mtime)) for path in files]
