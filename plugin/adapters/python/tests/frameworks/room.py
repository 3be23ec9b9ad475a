"""What the two frameworks' rooms share.

Each word is 10 ms of audio whose samples name it, so what the listener heard is read back from what was played.
"""

import asyncio
import struct

RATE = 16_000
WORD = 0.01  # seconds
OPTIONS = {"pause": 0.05}


class Room:
    """A real pipeline or session around a scripted model, synthesiser and loudspeaker."""

    def __init__(self):
        self.played = []  # each stretch of sound
        self.captions = []
        self.runs = []  # the model's context, as text, each time that it was run
        self.cancelled = 0  # syntheses
        self.dwell_at = None  # playback waits at the end of these words until it is cut
        self.tts_faults, self.output_faults = [], []  # each a (word, fault), which happens once, before that word
        self.stalled = asyncio.Event()
        self.preamble = ""
        self._lexicon = [None]
        self._silent = True

    def think(self, role, text):
        """Calls the tools that the listener names, and parrots anything else. Returns its words and its calls."""
        if role != "user":
            return ("Anything else?" if "supersedes" in text else f"Model: {text}"), []
        if text.startswith("Chat"):
            return "Lovely weather we are having today.", []
        calls = [call.partition(" ") for call in text.split(", ")]
        return self.preamble, [(name, {"topic": topic} if topic else {}) for name, _, topic in calls]

    async def synthesise(self, text):
        """Yields each word's audio, or a fault that the synthesiser is to act out."""
        for word in text.split():
            if fault := self._due(self.tts_faults, word):
                if fault == "stalls":
                    await self.stall()
                yield fault
                return
            self._lexicon.append(word)
            yield struct.pack("<h", len(self._lexicon) - 1) * int(RATE * WORD)

    async def stall(self):
        self.stalled.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            self.cancelled += 1
            raise

    def words(self, audio):
        samples = memoryview(bytes(audio)).cast("h")
        return [self._lexicon[n] for n in samples[:: int(RATE * WORD)] if 0 < n < len(self._lexicon)]

    def output_fault(self, word):
        return self._due(self.output_faults, word)

    def sound(self, word):
        if self._silent:
            self.played.append(word)
        else:
            self.played[-1] += f" {word}"
        self._silent = False

    def silence(self):
        self._silent = True

    def dwelling(self):
        return bool(self.dwell_at) and not self._silent and self.played[-1].endswith(self.dwell_at)

    @staticmethod
    def _due(faults, word):
        return faults.pop(0)[1] if faults and faults[0][0] in word else None
