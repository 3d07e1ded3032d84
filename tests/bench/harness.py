"""What the benchmarks share: their arguments, timed runs of a program, and the judges."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"
FASHION = Path("/usr/share/datasets/fashion-mnist")
TRAIN = "train-images-idx3-ubyte.gz"
TEST = "t10k-images-idx3-ubyte.gz"


@dataclass(frozen=True)
class Timed:
    """One finished process."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str

    def json(self) -> dict[str, Any]:
        result: dict[str, Any] = json.loads(self.output)
        return result


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with --data, --judge and --build."""
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--data", type=Path, help="the folder of data sets")
    result.add_argument("--judge", type=Path, help="the folder of scorers")
    result.add_argument("--build", type=Path, default=BUILD, help="the build folder")
    return result


def idx_files(folder: Path) -> tuple[Path, Path]:
    """The training and the test images of MNIST or Fashion-MNIST."""
    return folder / TRAIN, folder / TEST


def timed(*command: object) -> Timed:
    """Runs a command with a ledger of its own, and raises if it fails."""
    with tempfile.TemporaryDirectory() as home:
        out, err = Path(home, "out"), Path(home, "err")
        with out.open("w") as stdout, err.open("w") as stderr:
            start = time.perf_counter()
            process = subprocess.Popen(
                [str(word) for word in command],
                stdout=stdout,
                stderr=stderr,
                env=os.environ | {"UNDERSTUDY_HOME": home},
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise RuntimeError(f"{command} failed:\n{err.read_text()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Timed(seconds, cpu_seconds, usage.ru_maxrss / 1024, out.read_text())


def cli(build: Path, *arguments: object) -> Timed:
    """Runs understudy-cli with --json."""
    return timed(build / "bin" / "understudy-cli", *arguments, "--json")


def judge(folder: Path, scorer: str, *arguments: object) -> dict[str, Any]:
    """Runs a scorer, such as "score_table.py"."""
    return timed(sys.executable, folder / scorer, *arguments).json()
