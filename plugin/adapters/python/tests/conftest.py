"""A real relay with a fictional patient for each test, set up through the command lines."""

import asyncio
import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest
from host import PARTIAL, WOUND, Host, until

from unsay_adapter import Unsay


def run(*args, **options):
    return subprocess.run(args, check=True, stdout=subprocess.PIPE, text=True, **options).stdout.strip()


class Patient:
    ids = itertools.count(1)

    def __init__(self, bins, admin, folder):
        self.id = f"p{next(self.ids)}"
        self.ctl = lambda *args: run(bins / "unsayctl", f"--home={folder / 'author'}", *args)
        self.home = folder / f"{self.id} device"
        mine = f"--patient={self.id}"
        admin("patient", "add", self.id, "--name=Pat Example (fictional)", "--timezone=Europe/London")
        self.ctl("join", admin("invite", "author", "--label=Your physio", mine))
        self.ctl("publish", self.id, "weight_bearing", PARTIAL)
        self.ctl("publish", self.id, "wound_care", WOUND)
        run(bins / "unsay", f"--home={self.home}", "join", self.ctl("invite", "device", "--label=Kitchen", mine))
        # The plugin, behind a script that records each process id.
        self.command = folder / "unsay.sh"
        self.command.write_text(f'#!/bin/sh\necho $$ >> "$0.pids"\nexec "{bins / "unsay"}" "$@"\n')
        self.command.chmod(0o700)

    def pids(self):
        return [int(pid) for pid in Path(f"{self.command}.pids").read_text().split()]

    def adapter(self, host, **options):
        callbacks = {name: getattr(host, name) for name in ("stop", "say", "note", "carry_on")}
        return Unsay(command=self.command, home=self.home, **{"pause": 0.05, **callbacks, **options})

    async def publish(self, topic, *args):
        await asyncio.to_thread(self.ctl, "publish", self.id, topic, *args)

    async def sees(self, topic, state, owed=False):
        """Waits until the clinician sees this state for the topic's current words."""

        async def seen():
            deliveries = json.loads(await asyncio.to_thread(self.ctl, "receipts", self.id, "--json"))
            current = next(d for d in deliveries if d["topic"] == topic and d["status"] != "superseded")
            print(current["receipts"])
            return [(r["state"], r["owed"]) for r in current["receipts"]] == [(state, owed)]

        await until(seen)


@pytest.fixture(scope="session")
def ward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ward")
    bins = Path(os.environ.get("UNSAY_BIN_DIR", folder))
    if bins == folder:
        run("go", "build", "-o", folder, "./plugin/cmd/unsay", "./relay/cmd/...", cwd=Path(__file__).parents[4])
    relay, data = bins / "unsay-relay", f"--data={folder / 'relay'}"

    def admin(*args):
        return run(bins / "unsayctl", f"--home={folder / 'admin'}", *args)

    with subprocess.Popen([relay, "serve", data, "--listen=127.0.0.1:0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            admin("join", run(relay, "invite", data, f"--url={process.stdout.readline().split()[-1]}"))
            yield bins, admin
        finally:
            process.terminate()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def patient(ward, tmp_path):
    return Patient(*ward, tmp_path)


@pytest.fixture
def host():
    return Host()


@pytest.fixture
async def unsay(patient, host):
    async with patient.adapter(host) as adapter:
        yield adapter


@pytest.fixture
async def told(unsay, host):
    """The adapter, once the listener has heard the whole of PARTIAL."""
    assert not (await unsay.call("get_instruction", {"topic": "weight_bearing"})).reply
    assert host.played.pop().startswith(PARTIAL)
    return unsay
