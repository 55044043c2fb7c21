"""PP-DocLayoutV3, from its makers' ONNX file."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from pagerush.backends.base import Floats
from pagerush.checkpoints.hub import find_files
from pagerush.document.geometry import Rect
from pagerush.errors import ModelError
from pagerush.regions.selection import Region
from pagerush.system.cores import usable_cores

DEFAULT_DETECTOR = "PaddlePaddle/PP-DocLayoutV3_onnx"
_REVISION = "46bbdf188bb0a772c08aed74882ce7e51a8f1ea6"
_FILE = "inference.onnx"
_INPUTS = {"image", "im_shape", "scale_factor"}
_SIDE = 800
_LEAST_SCORE = 0.3
# By class id.
LABELS = (
    *("abstract", "algorithm", "aside_text", "chart", "content", "display_formula", "doc_title", "figure_title"),
    *("footer", "footer_image", "footnote", "formula_number", "header", "header_image", "image", "inline_formula"),
    *("number", "paragraph_title", "reference", "reference_content", "seal", "table", "text", "vertical_text"),
    "vision_footnote",
)


class DocLayout:
    """`source` is the ONNX file, its folder, or a Hugging Face id."""

    def __init__(self, source: str = DEFAULT_DETECTOR, threads: int | None = None) -> None:
        try:
            import onnxruntime
        except ImportError:
            remedy = 'run pip install ".[layout]" in the pagerush checkout, or use --mode page'
            raise ModelError(f"reading by regions needs onnxruntime; {remedy}") from None
        if not os.path.exists(path := Path(source).expanduser()):
            revision = _REVISION if source == DEFAULT_DETECTOR else None
            path = find_files(source, lambda folder, _: [folder / _FILE], revision)
        path = path / _FILE if path.is_dir() else path
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or usable_cores()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the engine needs those cores
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # it raises its own, with no common base
            raise ModelError(f"{path}: cannot be loaded ({' '.join(str(error).split())}); download it again") from None
        self._path = path
        if {each.name for each in self._session.get_inputs()} != _INPUTS:
            raise self._foreign()

    def __call__(self, image: Image) -> list[Region]:
        inputs = {
            "image": stretch(np.asarray(image), _SIDE).transpose(2, 0, 1)[None] / np.float32(255),
            "im_shape": np.array([[_SIDE, _SIDE]], np.float32),
            "scale_factor": np.array([[_SIDE / image.height, _SIDE / image.width]], np.float32),
        }
        # Rows of class, score, left, top, right, bottom and place in the reading order. Counts and masks follow.
        [rows] = self._session.run([self._session.get_outputs()[0].name], inputs)
        if rows.ndim != 2 or rows.shape[1] != 7:
            raise self._foreign()
        rows = rows[
            np.isfinite(rows).all(axis=1)
            & (rows[:, 1] >= _LEAST_SCORE)
            & (rows[:, 0] >= 0)
            & (rows[:, 0] < len(LABELS))
        ]
        return [
            Region(
                LABELS[int(label)], Rect(int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))), float(score)
            )
            for label, score, left, top, right, bottom, _ in rows[np.argsort(rows[:, 6], kind="stable")]
        ]

    def _foreign(self) -> ModelError:
        return ModelError(f"{self._path}: its inputs or outputs are not PP-DocLayoutV3's; give {DEFAULT_DETECTOR}")


def stretch(pixels: NDArray[np.uint8], side: int) -> Floats:
    """Bicubic without antialiasing, as the detector was trained. Pillow always antialiases."""
    return _stretch_rows(_stretch_rows(pixels, side).swapaxes(0, 1), side).swapaxes(0, 1).round().clip(0, 255)


def _stretch_rows(rows: NDArray[np.uint8] | Floats, count: int) -> Floats:
    centres = (np.arange(count) + 0.5) * len(rows) / count - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-1, 3)[:, None]
    x = np.abs(centres - taps).astype(np.float32)[:, :, None, None]
    weights = np.where(x < 1, (1.25 * x - 2.25) * x * x + 1, ((3.75 - 0.75 * x) * x - 6) * x + 3)
    return np.asarray((rows[taps.clip(0, len(rows) - 1)] * weights).sum(axis=0), np.float32)
