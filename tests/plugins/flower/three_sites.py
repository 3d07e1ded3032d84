"""Three SuperNodes and a SuperLink as separate processes on loopback, with TLS and node keys."""

import csv
import json
import os
import random
import shutil
import signal
import ssl
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any, ClassVar
from unittest import mock

import httpx
import numpy as np
from understudy_flower.demo import Command, Federation, Party, federation

PROGRAM = Path(os.environ["UNDERSTUDY_CLI"])
CANARY_TEXT = "Zebulon-Quixote-7731"
CANARY_NUMBER = 918273645
RECORDS = 3000
DIFFUSION = ["--method", "diffusion", "--set", "rounds=20"]
CAPE = ["--method", "mixing", "--set", "trust=cape"]


def write_patients(path: Path, seed: int) -> None:
    """Those in the east ward stay, and the others go home. The last row is the canary."""
    draw = random.Random(seed)
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["ward", "age", "outcome"])
        for _ in range(RECORDS):
            ward = draw.choice(["east", "west"])
            rows.writerow([ward, draw.randint(20, 90), "stay" if ward == "east" else "home"])
        rows.writerow([CANARY_TEXT, CANARY_NUMBER, "home"])


def holds_canary(content: bytes) -> bool:
    forms = [CANARY_TEXT.encode(), CANARY_TEXT.encode("utf-16-le"), str(CANARY_NUMBER).encode()]
    forms += [struct.pack(order + kind, CANARY_NUMBER) for order in "<>" for kind in "dq"]
    return any(form in content for form in forms)


def ask_app(task: str, **settings: str) -> Any:
    """Starts a task of the Flower app as Understudy would, and returns its first event."""
    command = [sys.executable, "-B", "-m", "understudy_flower", task]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True) as app:
        assert app.stdin and app.stdout
        print(json.dumps({"size": 0, **settings}), file=app.stdin, flush=True)
        return json.loads(app.stdout.readline())


SHIFTED_PYTHON = """#!{python}
import datetime, runpy, sys, time

class Shifted(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        return super().now(tz) + datetime.timedelta(minutes={minutes})

true_time = time.time
time.time = lambda: true_time() + 60 * {minutes}
datetime.datetime = Shifted
sys.dont_write_bytecode = True
sys.argv = sys.argv[sys.argv.index("-m") + 1 :]
runpy.run_module(sys.argv[0], run_name="__main__")
"""


def flower_with_clock(folder: Path, minutes: int) -> Path:
    """Flower's environment, as on a machine whose clock is that much ahead."""
    python = folder / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(SHIFTED_PYTHON.format(python=sys.executable, minutes=minutes))
    python.chmod(0o700)
    shutil.copy(Path(os.environ["UNDERSTUDY_FLOWER"], "installed.txt"), folder)
    return folder


def children_of(command: Command) -> list[int]:
    tasks = Path(f"/proc/{command.process.pid}/task")
    return [int(pid) for file in tasks.glob("*/children") for pid in file.read_text().split()]


def is_running(pid: int) -> bool:
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


class ThreeSites(unittest.TestCase):
    folder: ClassVar[Path]
    parties: ClassVar[Federation]

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.parties = cls.enterClassContext(federation(PROGRAM, cls.folder))
        (cls.parties.coordinator.folder / "form.csv").write_text("ward,age,outcome\neast,1,stay\n")
        for seed, site in enumerate(cls.parties.sites):
            write_patients(site.folder / "data.csv", seed)

    def publish(self, options: list[str]) -> None:
        self.parties.publish("form.csv", "--epsilon", 4, "--label", "outcome", *options)
        self.before = self.spent()

    def spent(self) -> list[float]:
        return [site.run("ledger", "data.csv")["epsilon"] for site in self.parties.sites]

    def assert_charged(self, runs: int) -> None:
        self.assertEqual(self.spent(), [before + 4 * runs for before in self.before])

    def assert_learned(self, result: Any) -> None:
        with (self.parties.coordinator.folder / result["files"][0]).open() as file:
            rows = list(csv.DictReader(file))
        agreeing = sum((row["ward"] == "east") == (row["outcome"] == "stay") for row in rows)
        # Chance gives a half.
        self.assertGreater(agreeing / len(rows), 0.75)

    def assert_gone(self, pids: list[int]) -> None:
        deadline = time.monotonic() + 10
        while any(map(is_running, pids)) and time.monotonic() < deadline:
            time.sleep(0.1)
        self.assertEqual([pid for pid in pids if is_running(pid)], [])

    def test_cape_stops_without_a_site_and_a_retry_pays_again(self) -> None:
        parties = self.parties
        self.publish(CAPE)
        run = parties.coordinate("--out", "lost.csv", "--log", "first")
        # North is held up, so that the run cannot end before South dies.
        joins = [parties.join(parties.sites[0])]
        joins[0].wait_for("Connected")
        joins[0].process.send_signal(signal.SIGSTOP)
        try:
            joins += [parties.join(site) for site in parties.sites[1:]]
            joins[1].wait_for("Answered message 1")
            orphans = children_of(joins[1])
            joins[1].process.kill()
        finally:
            joins[0].process.send_signal(signal.SIGCONT)
        self.assertIn('"South" dropped out', run.result(status=1)["error"])
        self.assertEqual(list(parties.coordinator.folder.glob("lost*")), [])
        for join in (joins[0], joins[2]):
            self.assertEqual(join.result()["epsilon"], 4)
        self.assert_gone(orphans)
        self.assert_charged(runs=1)

        run = parties.coordinate("--out", "cape.csv", "--log", "second", "--model", "cape.usmodel")
        joins = [parties.join(site, "--log", "sent") for site in parties.sites]
        result = run.result()
        for join in joins:
            join.result()
        self.assertEqual(result["sites"]["trust"], "cape")
        self.assert_learned(result)
        self.assert_charged(runs=2)
        self.assert_no_canary()

        # What North sent is what arrived, and it shares no key or noise with its first try.
        home = parties.coordinator.folder
        first, second = (sorted((home / log).glob("*from-site-1")) for log in ("first", "second"))
        sent = sorted((parties.sites[0].folder / "sent").glob("*to-coordinator"))
        self.assertEqual([f.read_bytes() for f in sent], [f.read_bytes() for f in second])
        keys = [log[0].read_bytes().partition(b"ckeyX ")[2][:32] for log in (first, second)]
        self.assertEqual([len(key) for key in set(keys)], [32, 32])

    def assert_no_canary(self) -> None:
        """Searches the message log, the output, the report and every log of the coordinator's."""
        self.assertTrue(holds_canary((self.parties.sites[0].folder / "data.csv").read_bytes()))
        files = [file for file in self.parties.coordinator.folder.rglob("*") if file.is_file()]
        self.assertGreater(sum("from-site" in file.name for file in files), 9)
        self.assertEqual([file for file in files if holds_canary(file.read_bytes())], [])

    def test_diffusion_goes_on_without_a_site(self) -> None:
        parties = self.parties
        self.publish(DIFFUSION)
        run = parties.coordinate("--out", "rest.csv", "--log", "rounds", "--report", "rest.json")
        joins = [parties.join(site) for site in parties.sites]
        joins[2].wait_for("Answered message 8")
        children = [pid for command in (run, *joins) for pid in children_of(command)]
        self.assertEqual(len(children), 4)
        os.kill(joins[2].process.pid, signal.SIGKILL)
        result = run.result()
        self.assertIn('"West" dropped out', " ".join(result["warnings"]))
        self.assert_learned(result)
        for join in joins[:2]:
            self.assertGreater(join.result()["messages"], 20)
        self.assert_charged(runs=1)
        self.assert_no_canary()
        self.assert_gone(children)
        report = json.loads((parties.coordinator.folder / "rest.json").read_text())
        self.assertEqual((report["private"], report["epsilon"], report["total"]), (True, 4, None))

    def test_aim_keeps_its_rounds_and_resumes_at_no_cost(self) -> None:
        parties = self.parties
        self.publish([])
        run = parties.coordinate("--out", "early.csv")
        joins = [parties.join(site) for site in parties.sites]
        run.wait_for("Measuring links")
        joins[2].process.kill()
        result = run.result()
        self.assertIn("last whole round", " ".join(result["warnings"]))
        for join in joins[:2]:
            join.result()

        # The coordinator is killed in its turn, and starts a third time.
        run = parties.coordinate("--out", "lost.csv")
        joins = [parties.join(site) for site in parties.sites]
        joins[0].wait_for("Answered message 2")
        run.process.kill()
        for join in joins:
            join.process.terminate()
            join.process.wait()

        run = parties.coordinate("--out", "whole.csv", "--log", "sums")
        joins = [parties.join(site) for site in parties.sites]
        result = run.result()
        for join in joins:
            join.result()
        self.assertEqual(result["method"], "aim")
        self.assertNotIn("dropped out", " ".join(result["warnings"]))
        self.assert_learned(result)
        self.assert_charged(runs=1)
        self.assert_no_canary()

    def test_an_image_study_with_clocks_that_differ(self) -> None:
        parties = self.parties
        draw = np.random.default_rng(1)
        for party in (parties.coordinator, *parties.sites):
            labels = draw.integers(2, size=RECORDS)
            images = draw.integers(40, size=(RECORDS, 8, 8)) + 200 * labels[:, None, None]
            np.savez(party.folder / "images.npz", images=images.astype(np.uint8), labels=labels)
        parties.publish("images.npz", "--epsilon", 8, "--method", "mixing")
        run = parties.coordinate("--out", "made.npz")

        def join_with_clock(site: Party, minutes: int) -> Command:
            flower = flower_with_clock(site.folder / f"flower{minutes}", minutes)
            with mock.patch.dict(os.environ, {"UNDERSTUDY_FLOWER": str(flower)}):
                return parties.join(site, data="images.npz")

        refused = join_with_clock(parties.sites[0], 10).result(status=1)
        self.assertRegex(refused["error"], r"clock is 60\d seconds ahead")
        shifts = (4, -4, 0)
        joins = [join_with_clock(*pair) for pair in zip(parties.sites, shifts, strict=True)]
        run.result()
        for join in joins:
            self.assertEqual(join.result()["epsilon"], 8)
        with np.load(parties.coordinator.folder / "made.npz") as made:
            dark, bright = (made["images"][made["labels"] == label].mean() for label in (0, 1))
        self.assertGreater(bright - dark, 100)

    def test_strangers_are_refused(self) -> None:
        parties = self.parties
        self.publish(DIFFUSION)
        run = parties.coordinate("--out", "never.csv")
        run.wait_for("Waiting for")

        # A node that has the study's address and certificate, but a key that is on no card.
        content = parties.study.read_bytes()
        start, end = content.index(b"-----BEGIN CERT"), content.index(b"-----END CERTIFICATE-----")
        certificate = content[start : end + 25].decode()
        address = f"127.0.0.1:{parties.port}"
        key = ask_app("keys")["node_key"]
        answer = ask_app("node", address=address, certificate=certificate, node_key=key)
        self.assertEqual((answer["event"], answer.get("kind")), ("trouble", "refused"))

        # A site of another study at that address does not accept this one's certificate.
        stranger = Party(PROGRAM, self.folder, "Stranger")
        self.addCleanup(stranger.stop)
        write_patients(stranger.folder / "data.csv", 9)
        study = self.folder / "other.usstudy"
        known = parties.sites[0]
        parties.coordinator.run(
            *("study", "form.csv", "--epsilon", 1, *DIFFUSION, "--out", study),
            *("--address", address),
            *("--card", stranger.card, "--card", known.card),
        )
        heard = ["--confirm", parties.coordinator.introduction, "--confirm", known.introduction]
        approval = stranger.run("review", study, *heard)["fingerprint"]
        refused = stranger.start("join", "data.csv", study, "--approve", approval).result(status=1)
        self.assertIn("did not show the study's certificate", refused["error"])
        self.assertEqual(stranger.run("ledger", "data.csv")["epsilon"], 0)

        # The port speaks TLS with the study's certificate, and serves nothing but nodes.
        trusted = ssl.create_default_context(cadata=certificate)
        url = f"https://{address}"
        with httpx.Client(verify=trusted, trust_env=False) as client:
            form = {"content-type": "application/protobuf"}
            self.assertEqual(client.post(url + "/v1/control/list-nodes").status_code, 404)
            self.assertEqual(
                client.post(url + "/v1/fleet/pull-messages", headers=form).status_code, 401
            )
            with self.assertRaises(httpx.TransportError):
                client.get(url.replace("https", "http"))

        # A site that waits in vain has spent nothing.
        join = parties.join(known)
        join.wait_for("Connected")
        run.process.terminate()
        run.result(status=130)
        self.assertIn("Nothing was spent", join.result(status=1)["remedy"])
        self.assert_charged(runs=0)


if __name__ == "__main__":
    unittest.main()
