"""What every family does when it reads its config."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pagerush.errors import ModelError


@contextmanager
def reading_config(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ModelError(f"{folder}: the config files lack {error}; use the model's original ones") from None
    except (TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise ModelError(f"{folder}: unusable config ({error}); use the model's original one") from None


def require_settings(config: Mapping[str, object], **supported: object) -> None:
    """For settings that would change the arithmetic without changing any tensor. They may be absent."""
    for name, value in supported.items():
        if config.get(name) not in (None, value):
            raise ValueError(f"{name} is {config[name]!r}, and only {value!r} is supported")


def check_head_size(size: int) -> None:
    if size <= 0 or size % 16:
        raise ValueError(f"the head size is {size}, not a multiple of 16")
