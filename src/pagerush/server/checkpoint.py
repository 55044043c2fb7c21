"""What can be known of a model before it loads, from its name and from the files that are already on this machine."""

from contextlib import suppress
from pathlib import Path

from pagerush.backends import open_backend
from pagerush.backends.base import check_threads
from pagerush.checkpoints import Tensors, read_json
from pagerush.checkpoints.files import HEAD, HEAD_FOLDER
from pagerush.errors import ModelError, UsageError
from pagerush.models import ALIASES
from pagerush.models.loading import WEIGHTS, wanted_weights
from pagerush.models.mtp import VARIANTS
from pagerush.options.settings import Settings

_LONGEST_CONTEXT = 32768  # to which the families whose configs allow more are cut


def check_settings(settings: Settings, draft: str) -> None:
    """Refuses now what would otherwise fail the first request that needs the model."""
    for name, choices in (("weights", WEIGHTS), ("head_variant", VARIANTS)):
        if (value := getattr(settings, name)) not in choices:
            raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    check_threads(settings.threads)
    # The default always finds a device, and opening a GPU takes seconds.
    if (settings.backend, settings.devices) != (Settings.backend, Settings.devices):
        open_backend(settings.backend, settings.devices, settings.threads)
    if draft == "mtp" and _lacks_mtp_head(settings):
        raise UsageError("draft mtp needs an MTP head, and this model has none; give --head, or see train-head")


def context_length(settings: Settings) -> int | None:
    """None if the config is not at hand, or does not say."""
    if folder := _local_folder(settings):
        with suppress(ModelError, LookupError, TypeError, ValueError):
            config = read_json(folder / "config.json")
            text = config | (config.get("text_config") or config.get("language_config") or {})
            return min(int(text["max_position_embeddings"]), _LONGEST_CONTEXT)
    return None


def _lacks_mtp_head(settings: Settings) -> bool:
    """By the names in the weight files' headers. Until those files are downloaded, it may have one."""
    if not settings.head and (folder := _local_folder(settings)) and not (folder / HEAD_FOLDER / HEAD).exists():
        with suppress(ModelError):
            return Tensors(folder, int8=wanted_weights(settings.weights) == "int8").split_mtp_head() is None
    return False


def _local_folder(settings: Settings) -> Path | None:
    name = ALIASES.get(settings.model, settings.model)
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub import try_to_load_from_cache  # slow to import

    config = try_to_load_from_cache(name, "config.json", revision=settings.revision)
    return Path(config).parent if isinstance(config, str) else None
