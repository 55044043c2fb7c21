"""Runs requests through a model: scheduling, drafting, sampling, guards and detokenising."""

from pagerush.engine.job import Job
from pagerush.engine.request import Completion, Delta, Event, Logprob, Request, Sampling
from pagerush.engine.scheduler import Engine

__all__ = ["Completion", "Delta", "Engine", "Event", "Job", "Logprob", "Request", "Sampling"]
