"""Finding and reading a model's files. Nothing in them is ever run or unpickled."""

from pagerush.checkpoints.files import find_checkpoint, read_json
from pagerush.checkpoints.template import ChatTemplate
from pagerush.checkpoints.tensors import Tensors
from pagerush.checkpoints.tokenizer import Tokenizer

__all__ = ["ChatTemplate", "Tensors", "Tokenizer", "find_checkpoint", "read_json"]
