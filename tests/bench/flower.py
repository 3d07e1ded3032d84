"""Three sites over Flower beside the same three in one process, on Adult at ε=1.

Each score's mean over Flower should lie within the range of the runs in one process.
It needs `understudy-cli flower setup`, and UNDERSTUDY_FLOWER set to the folder that that names.
"""

import importlib
import os
import statistics
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path

import harness
import pandas as pd

CASES = {"diffusion": "--method diffusion", "mixing": "--method mixing --set trust=cape"}


def scores(given: Namespace, output: Path) -> tuple[float, float]:
    """The 2-way error and the AUC. The scorer is imported, to skip its slow 3-way error."""
    judge = importlib.import_module("score_table")
    paths = (given.data / "adult-train.csv", given.data / "adult-test.csv", output)
    real, test, synthetic = (pd.read_csv(path, keep_default_na=False) for path in paths)
    auc = judge.utility(real, synthetic, test, "income")["auc"]
    return judge.marginal_error(real, synthetic, 2), auc


def summary(runs: list[tuple[float, float, float]]) -> str:
    errors, aucs, seconds = zip(*runs, strict=True)
    parts = [
        f"{name} {statistics.mean(values):.4f} ({min(values):.4f} to {max(values):.4f})"
        for name, values in (("2-way", errors), ("AUC", aucs))
    ]
    return f"{', '.join(parts)}, {statistics.mean(seconds):.1f} s"


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--runs", type=int, default=3, help="over Flower")
    parser.add_argument("--local-runs", type=int, default=6, help="in one process")
    parser.add_argument("--method", choices=CASES, action="append")
    given = parser.parse_args()
    if "UNDERSTUDY_FLOWER" not in os.environ:
        parser.error("UNDERSTUDY_FLOWER is not set")
    sys.path += [str(given.judge), str(given.build / "share/understudy/flower")]
    demo = importlib.import_module("understudy_flower.demo")
    program = given.build / "bin/understudy-cli"
    header, *rows = (given.data / "adult-train.csv").read_text().splitlines()
    schema = (given.data / "adult.schema.json").absolute()

    with tempfile.TemporaryDirectory() as name, demo.federation(program, Path(name)) as parties:
        output = Path(name, "synthetic.csv")
        files = [site.folder / "data.csv" for site in parties.sites]
        for place, file in enumerate(files):
            file.write_text("\n".join([header, *rows[place::3]]) + "\n")
        for method in given.method or CASES:
            request = [*CASES[method].split(), "--epsilon", 1, "--schema", schema]
            request += ["--label", "income"]
            others = ["--site-file", files[1], "--site-file", files[2], "--different-people"]
            runs = []
            for _ in range(given.local_runs):
                run = harness.cli(
                    given.build, "synth", files[0], *others, *request, "--out", output
                )
                runs.append((*scores(given, output), run.seconds))
            print(f"{method}, one process: {summary(runs)}", flush=True)

            parties.publish(files[0], *request)
            runs = []
            for _ in range(given.runs):
                start = time.perf_counter()
                coordinator = parties.coordinate("--out", output)
                joins = [parties.join(site) for site in parties.sites]
                coordinator.result()
                seconds = time.perf_counter() - start
                sent = [join.result() for join in joins][0]
                runs.append((*scores(given, output), seconds))
            traffic = f"{sent['messages']} messages of {sent['bytes'] / 1e6:.1f} MB from a site"
            print(f"{method}, over Flower: {summary(runs)}, {traffic}", flush=True)


if __name__ == "__main__":
    main()
