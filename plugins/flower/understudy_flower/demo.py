"""A study on one machine. Each party has its own folder, keys, ledger and processes."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class Command:
    """A running understudy-cli, whose messages go to a file."""

    def __init__(self, party: "Party", words: list[str]) -> None:
        self.log = party.folder / f"{words[0]}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [party.program, *words, "--json"],
                cwd=party.folder,
                env=os.environ | {"UNDERSTUDY_HOME": str(party.home), "OMP_WAIT_POLICY": "passive"},
                stdout=subprocess.PIPE,
                stderr=log,
            )

    def wait_for(self, text: str, seconds: float = 120) -> None:
        deadline = time.monotonic() + seconds
        while True:
            running = self.process.poll() is None
            if text in self.log.read_text(errors="replace"):
                return
            if not running or time.monotonic() > deadline:
                raise RuntimeError(f'No "{text}" in {self.log}:\n{self.log.read_text()}')
            time.sleep(0.02)

    def result(self, status: int = 0, seconds: float | None = 600) -> Any:
        output, _ = self.process.communicate(timeout=seconds)
        if self.process.returncode != status:
            raise RuntimeError(f"{self.process.args!r} failed:\n{self.log.read_text()}")
        return json.loads(output)


class Party:
    def __init__(self, program: Path, folder: Path, name: str, loud: bool = False) -> None:
        self.program = program
        self.name = name
        self.loud = loud
        self.folder = folder / name.lower()
        self.home = self.folder / "home"
        self.card = self.folder / f"{name.lower()}.uscard"
        self.commands: list[Command] = []
        self.folder.mkdir(parents=True, exist_ok=True)
        identity = self.run("identity", "--name", name, "--out", self.card)
        self.introduction = f"{name}={identity['fingerprint']}"

    def start(self, *arguments: object) -> Command:
        words = [
            os.path.relpath(word, self.folder) if isinstance(word, Path) else str(word)
            for word in arguments
        ]
        if self.loud:
            print(f"  {self.name}$ understudy-cli {shlex.join(words)}")
        self.commands.append(Command(self, words))
        return self.commands[-1]

    def run(self, *arguments: object) -> Any:
        return self.start(*arguments).result()

    def stop(self) -> None:
        for command in self.commands:
            command.process.terminate()
            command.process.wait()


class Federation:
    """A coordinator and three sites. Each site keeps its records in data.csv."""

    def __init__(self, program: Path, folder: Path, loud: bool = False) -> None:
        self.coordinator = Party(program, folder, "Coordinator", loud)
        self.sites = [Party(program, folder, name, loud) for name in ("North", "South", "West")]
        self.study = self.coordinator.folder / "study.usstudy"
        self.approval = ""
        self.port = 0

    def publish(self, *arguments: object) -> None:
        """Writes a study on a free port of the loopback interface, and has each site review it."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        cards = [word for site in self.sites for word in ("--card", site.card)]
        place = ["--address", f"127.0.0.1:{self.port}", "--out", self.study]
        self.coordinator.run("study", *arguments, "--different-people", *cards, *place)
        for site in self.sites:
            others = [party for party in (self.coordinator, *self.sites) if party is not site]
            heard = [word for party in others for word in ("--confirm", party.introduction)]
            self.approval = site.run("review", self.study, *heard)["fingerprint"]

    def join(self, site: Party, *arguments: object, data: object = "data.csv") -> Command:
        return site.start("join", data, self.study, "--approve", self.approval, *arguments)

    def coordinate(self, *arguments: object) -> Command:
        return self.coordinator.start("coordinate", self.study, "--wait", 120, *arguments)


@contextmanager
def federation(program: Path, folder: Path, loud: bool = False) -> Iterator[Federation]:
    """Whatever happens, it leaves no command running."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    parties = Federation(program.absolute(), folder.absolute(), loud)
    try:
        yield parties
    finally:
        for party in (*parties.sites, parties.coordinator):
            party.stop()


def main(program: Path, folder: Path) -> None:
    print("Each party makes its keys, and a card for the others.")
    with federation(program, folder, loud=True) as parties:
        print("Each site gets made-up patients of its own, and caps what they may spend.")
        for site in parties.sites:
            made_up = ["practice:clinic", "--method", "mst", "--epsilon", 10, "--rows", 10_000]
            site.run("synth", *made_up, "--out", "data.csv")
            site.run("ledger", "data.csv", "--set-cap", 5)
        print("The coordinator writes the study. Each owner reads it, and confirms the others.")
        parties.publish("practice:clinic", "--method", "mixing", "--epsilon", 2)
        print("The owners approve it, and the run starts once all have joined.")
        run = parties.coordinate("--out", "synthetic.csv")
        joins = [parties.join(site, "--log", "messages") for site in parties.sites]
        result = run.result()
        for site, join in zip(parties.sites, joins, strict=True):
            given = join.result()
            print(
                f"{site.name} sent {given['messages']} messages and spent ε = {given['epsilon']}."
            )
        print(f"The coordinator wrote {result['rows']} rows: {', '.join(result['files'])}.")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except RuntimeError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
