"""Speaks each instruction on stdin with Piper, raw and in its spoken form, and counts what Whisper gives back.

The argument is the folder that .ci/real.d/ear prepared. Transcripts are kept there, so a rerun hears only new text.
"""

import hashlib
import json
import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession, SessionOptions
from piper import PiperConfig, PiperVoice, SynthesisConfig

# These are needed only to convert the weights, and are slow to import.
sys.modules.update(torch=None, transformers=None)  # type: ignore[call-overload]
from faster_whisper import WhisperModel  # noqa: E402

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
WHISPER = "whisper-base"
WHISPER_RATE = 16000
FLOOR = 0.95  # below this, the check fails
CACHE = Path(sys.argv[1])

NEGATIONS = {"no", "not", "never", "none", "nothing", "without", "avoid", "stop"}
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
UNITS = {
    "mg": "milligram",
    "g": "gram",
    "mcg": "microgram",
    "kg": "kilogram kilo",
    "ml": "milliliter millilitre",
    "l": "liter litre",
    "mmol": "millimole millimol",
    "meq": "milliequivalent",
    "cm": "centimeter centimetre",
    "m": "meter metre",
    "km": "kilometer kilometre",
    "lb": "pound",
    "oz": "ounce",
    "percent": "%",
    "degree": "°",
    "unit": "",
    "tablet": "",
    "capsule": "",
    "puff": "",
    "drop": "",
    "teaspoon": "",
    "tablespoon": "",
    "second": "",
    "minute": "",
    "hour": "",
    "day": "",
    "week": "",
    "month": "",
}
SPELLINGS = {name: unit for unit, names in UNITS.items() for name in [unit, *names.split()]}


@cache
def models() -> tuple[PiperVoice, WhisperModel]:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + ending) for ending in ("", ".json"))
    options = SessionOptions()
    options.intra_op_num_threads = 1  # more would spin, on a busy machine
    voice = PiperVoice(InferenceSession(model, options), PiperConfig.from_dict(json.loads(Path(config).read_bytes())))
    return voice, WhisperModel(str(CACHE / WHISPER), compute_type="int8", cpu_threads=1)


def hear(text: str) -> str:
    kept = CACHE / "heard" / hashlib.sha256(f"{VOICE} {WHISPER} {text}".encode()).hexdigest()
    if not kept.exists():
        voice, whisper = models()
        # With no noise, the same text always gives the same audio.
        chunks = voice.synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
        pause = np.zeros(voice.config.sample_rate // 5, dtype=np.float32)  # between sentences
        samples = np.concatenate([part for chunk in chunks for part in (chunk.audio_float_array, pause)])
        audio = soxr.resample(samples, voice.config.sample_rate, WHISPER_RATE)
        segments, _ = whisper.transcribe(
            audio, language="en", beam_size=1, temperature=0, without_timestamps=True, max_new_tokens=80
        )
        kept.parent.mkdir(exist_ok=True)
        kept.write_text("".join(segment.text for segment in segments).strip(), encoding="utf-8")
    return kept.read_text(encoding="utf-8")


def terms(transcript: str, labels: list[str]) -> list[str]:
    """The words of a transcript, spelled as labels are."""
    text = re.sub(r"n['’]t\b|(?<=can)not\b", " not", transcript.lower())
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    text = re.sub(r"\b(" + "|".join(NUMBERS) + r")\b", lambda m: str(NUMBERS.index(m[1])), text)
    for label in labels:
        if re.fullmatch(r"999|111|911|\d{10,}", label):  # a telephone number, however its digits are grouped
            text = re.sub(r"[-,. ]*".join(label), label, text)
    if "half" in labels:
        text = text.replace("1.5", "1 half")
    words = re.findall(r"\d+(?:\.\d+)?|[a-z]+|[%°]", text)
    return [SPELLINGS.get(word) or SPELLINGS.get(word.removesuffix("s"), word) for word in words]


def in_order(labels: list[str], words: list[str]) -> list[str]:
    """The longest run of labels that words holds in order."""
    best: list[list[str]] = [[] for _ in range(len(words) + 1)]
    for label in labels:
        before = best.copy()
        for i, word in enumerate(words):
            best[i + 1] = [*before[i], label] if word == label else max(best[i], before[i + 1], key=len)
    return best[-1]


def kind(label: str) -> str:
    return "negations" if label in NEGATIONS else "units" if label in UNITS else "numbers"


def main() -> None:
    cases = [json.loads(line) for line in sys.stdin]
    if len(cases) < 100:
        sys.exit(f"Only {len(cases)} instructions were given, and 100 are needed.")
    wanted = Counter(kind(label) for case in cases for label in case["labels"])
    heard: dict[str, Counter[str]] = {"spoken": Counter(), "raw": Counter()}
    for form, counts in heard.items():
        for case in cases:
            transcript = hear(case[form])
            found = in_order(case["labels"], terms(transcript, case["labels"]))
            counts.update(map(kind, found))
            if len(found) < len(case["labels"]):
                print(f"{form}: {case[form]!r} was heard as {transcript!r}", flush=True)
    print(f"\n{len(cases)} instructions, {Path(VOICE).stem}, {WHISPER}")
    for form, counts in heard.items():
        parts = ", ".join(f"{counts[name]} of {total} {name}" for name, total in wanted.items())
        print(f"{form}: {parts}; {counts.total() / wanted.total():.1%} in all")
    if heard["spoken"].total() < max(FLOOR * wanted.total(), heard["raw"].total()):
        sys.exit(f"The spoken form must bring back at least {FLOOR:.0%}, and no less than the raw text.")


if __name__ == "__main__":
    main()
