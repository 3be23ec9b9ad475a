"""Serves the Piper and Whisper of scripts/ear on loopback: POST /say takes text, and POST /hear takes a WAV file."""

import io
import wave
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import soxr
from measure import WHISPER_RATE, models
from piper import SynthesisConfig


def say(text: bytes) -> bytes:
    voice = models()[0]
    pause = np.zeros(voice.config.sample_rate // 5, dtype=np.float32)
    chunks = voice.synthesize(text.decode(), SynthesisConfig(noise_scale=0, noise_w_scale=0))
    samples = np.concatenate([part for chunk in chunks for part in (chunk.audio_float_array, pause)])
    samples = soxr.resample(samples, voice.config.sample_rate, WHISPER_RATE).clip(-1, 1)
    out = io.BytesIO()
    with wave.open(out, "wb") as file:
        file.setparams((1, 2, WHISPER_RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return out.getvalue()


def hear(audio: bytes) -> bytes:
    with wave.open(io.BytesIO(audio)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32) / 32768
    segments, _ = models()[1].transcribe(
        samples, language="en", beam_size=1, temperature=0, without_timestamps=True, max_new_tokens=120
    )
    return "".join(segment.text for segment in segments).strip().encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = {"/say": say, "/hear": hear}[self.path](self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    models()
    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
