"""Stops a voice assistant when the care plan changes, and speaks the correction. Start at `Unsay`."""

from ._core import Unsay
from ._model import Result
from ._plugin import PluginError, Tool
from ._voice import Outcome, Speech, SpeechError

__all__ = ["Outcome", "PluginError", "Result", "Speech", "SpeechError", "Tool", "Unsay"]
