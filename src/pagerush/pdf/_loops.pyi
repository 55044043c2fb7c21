from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]

def call_each(address: int, arguments: _Array, results: _Array, /) -> None: ...
def transform(rows: _Array, matrices: _Array, limit: float, results: _Array, /) -> None: ...
def differences(
    one: _Array,
    other: _Array,
    boxes: _Array,
    axes: _Array,
    samples: _Array,
    contrast: int,
    black: int,
    most_samples: int,
    results: _Array,
    /,
) -> None: ...
