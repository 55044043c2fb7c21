"""Speculative decoding: drafts the next tokens cheaply, for the model to verify in one step."""

from pagerush.engine.drafting.cost import StepCost
from pagerush.engine.drafting.drafter import Drafter

__all__ = ["Drafter", "StepCost"]
