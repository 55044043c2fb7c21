"""Members that have taken the field's words keep their released names."""

from pagerush import Converter
from pagerush.engine import Job, Request
from pagerush.models import Message


def test_a_model_and_its_back_end_answer_to_their_released_names(tiny_checkpoint):
    engine = Converter(tiny_checkpoint, devices="cpu", threads=1).load()
    model = engine.model
    assert (model.end_tokens, model.vocabulary, model.head) == (model.eos_tokens, model.vocab_size, None)
    logits = model.logits(model.embed([5]))
    assert model.backend.best(logits) == model.backend.argmax(logits)
    model.end_tokens = frozenset(range(model.vocabulary))
    job = engine.submit(Request(model.prompt([Message("user", ["Hello"])])))
    while engine.busy:
        engine.step()
    assert isinstance(job, Job) and (job.completion.finish, len(job.tokens)) == ("stop", 1)
