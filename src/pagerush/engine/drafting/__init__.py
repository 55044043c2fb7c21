"""Guesses the next tokens cheaply, for the model to verify many at a time."""

from pagerush.engine.drafting.cost import StepCost
from pagerush.engine.drafting.drafter import Drafter

__all__ = ["Drafter", "StepCost"]
