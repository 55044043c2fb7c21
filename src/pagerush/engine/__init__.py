"""Runs requests through a model: scheduling, speculative decoding, sampling, guards and detokenising."""

from pagerush.engine.request import Completion, Delta, Event, Logprob, Request, Sampling, check_draft
from pagerush.engine.scheduler import Engine
from pagerush.engine.sequence import Sequence

__all__ = ["Completion", "Delta", "Engine", "Event", "Logprob", "Request", "Sampling", "Sequence", "check_draft"]
