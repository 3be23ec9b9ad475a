"""Stops a voice assistant when the care plan changes, and speaks the correction. Start at `Unsay`."""

from ._core import Unsay
from ._model import Result
from ._plugin import Outcome, PluginError, Tool

__all__ = ["Outcome", "PluginError", "Result", "Tool", "Unsay"]
