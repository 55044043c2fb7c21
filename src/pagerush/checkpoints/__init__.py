"""Finding, reading, checking and writing a model's files. Nothing in them is ever run or unpickled."""

from pagerush.checkpoints.files import read_json
from pagerush.checkpoints.formats import CheckpointFormat
from pagerush.checkpoints.hub import find_checkpoint
from pagerush.checkpoints.template import ChatTemplate
from pagerush.checkpoints.tensors import Tensors
from pagerush.checkpoints.tokenizer import Tokenizer

__all__ = ["ChatTemplate", "CheckpointFormat", "Tensors", "Tokenizer", "find_checkpoint", "read_json"]
