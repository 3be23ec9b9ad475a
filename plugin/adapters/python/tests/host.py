"""A host whose loudspeaker plays a word at a time and remembers what came out."""

import asyncio
import inspect
import os
import signal
import subprocess

PARTIAL = "Partial weight-bearing on the operated leg."
FULL = "Full weight-bearing as tolerated."
NONE = "Keep all weight off that leg until Friday."
DOSE = "Take 5 mg at night."
WOUND = "Keep the dressing dry."


async def until(check):
    async with asyncio.timeout(40):
        while not (await value if inspect.isawaitable(value := check()) else value):
            await asyncio.sleep(0.025)


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def freeze(pid):
    """Stops a process, and waits: on a busy machine its other threads can answer long after the signal."""
    os.kill(pid, signal.SIGSTOP)
    await until(lambda: subprocess.check_output(["ps", "-o", "state=", "-p", str(pid)]).startswith(b"T"))


def assert_retracts(speech, told, current):
    assert speech.startswith("Wait")
    assert current in speech[speech.index(told) :]


class Host:
    def __init__(self):
        self.played, self.notes, self.script = [], [], []  # each function in script stands in for one say()
        self.stops = self.carried_on = 0
        self.dwelling = asyncio.Event()
        self._dwell_at = None
        self._go_on = asyncio.Event()
        self._cut = False

    def dwell_at(self, words):
        """Playback waits, once, when it has got as far as these words ("" is before any sound)."""
        self._dwell_at = words
        self.dwelling.clear()
        self._go_on.clear()

    def go_on(self):
        self._go_on.set()

    def cut(self):
        self._cut = True
        if self.dwelling.is_set():
            self.go_on()

    def stop(self):
        self.stops += 1
        self.cut()

    async def note(self, text):
        self.notes.append(text)

    def carry_on(self):
        self.carried_on += 1

    async def say(self, text):
        if self.script:
            return await self.script.pop(0)()
        self._cut = False
        heard = ""
        for word in text.split():
            if self._dwell_at is not None and heard.endswith(self._dwell_at):
                self._dwell_at = None
                self.dwelling.set()
                await self._go_on.wait()
            await asyncio.sleep(0.001)
            if self._cut:
                break
            heard = f"{heard} {word}".strip()
        if not heard:
            return "not_started"
        self.played.append(heard)
        return "interrupted" if self._cut else "finished"
