"""A small granite-docling checkpoint with random weights, and a model that says what a test tells it to."""

from functools import partial

import numpy as np

from pagerush.engine import Request
from pagerush.models import Message, Model
from synthetic.documents import noise
from synthetic.granite import write_checkpoint

__all__ = ["ask", "noise", "script", "write_checkpoint"]


def script(model, reply):
    """Makes `model` answer every prompt with `reply`, and then end. Returns the model.

    `reply` is text, token ids, or a function from the reply's tokens so far to the next ones, best first. A row's
    logits come from the tokens in its own cache, so a draft that is wrongly kept or dropped shows in the text.
    """
    if not callable(reply):
        tokens = model.tokenizer.encode(reply) if isinstance(reply, str) else list(reply)
        return script(model, lambda so_far: tokens[len(so_far) : len(so_far) + 1])
    ops, end = model.backend, min(model.eos_tokens)

    def embed_prompt(prompt):
        yield
        return model.embed([-1] * len(prompt.tokens))

    def forward(x, spans):
        rows, scores = iter(ops.to_numpy(x)[:, 0].astype(int).tolist()), []
        for span in spans:
            del span.cache[span.cached :]
            for _ in range(span.rows):
                span.cache.append(next(rows))
                scores.append(np.full(model.vocab_size, -30, np.float32))
                for rank, token in enumerate(reply([token for token in span.cache if token >= 0]) or [end]):
                    scores[-1][token] = -rank
        return ops.array(np.stack(scores))

    model.embed = lambda tokens: ops.array(np.array(tokens, np.float32)[:, None])
    model.embed_prompt, model.forward, model.mtp_head = embed_prompt, forward, None
    model.embed_prompts = partial(Model.embed_prompts, model)
    model.new_cache, model.logits = (lambda capacity, prompt: []), (lambda hidden: hidden)
    return model


def ask(model, *parts, **settings):
    """A request with one message from the user."""
    return Request(model.prompt([Message("user", parts or ["Read."])]), **settings)
