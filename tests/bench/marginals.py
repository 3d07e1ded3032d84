"""Measure aim and mst: quality on Adult, speed against mbi, wide tables, and ten million rows.

With no part named, it runs them all. The part `peer` needs the `mbi` package.
"""

import importlib
import json
import math
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

METHODS = ("aim", "mst")
WIDE = ("acs-national2019.csv", "credit-default.csv", "nhanes.csv")

Figures = dict[str, Any]


def cost(run: harness.Timed) -> Figures:
    return {"seconds": run.seconds, "cpu_seconds": run.cpu_seconds, "megabytes": run.megabytes}


def means(runs: list[Figures]) -> Figures:
    return {name: statistics.mean(run[name] for run in runs) for name in runs[0]}


@dataclass
class Bench:
    given: Any
    folder: Path

    def __post_init__(self) -> None:
        # The scorer is imported, since its 3-way errors on 79 columns would take minutes.
        sys.path.append(str(self.given.judge))
        self.judge = importlib.import_module("score_table")
        self.out = self.folder / "synthetic.csv"
        self.adult = self.given.data / "adult-train.csv"
        self.schema = self.given.data / "adult.schema.json"

    def synth(self, data: Path, *options: object, epsilon: float = 1) -> Figures:
        self.out.unlink(missing_ok=True)
        flags = ["--epsilon", epsilon, "--out", self.out, *options]
        return cost(harness.cli(self.given.build, "synth", data, *flags))

    def score_adult(self) -> Figures:
        test = self.given.data / "adult-test.csv"
        real, synthetic, held = (self.judge.read(path) for path in (self.adult, self.out, test))
        errors = {f"tvd{k}": self.judge.marginal_error(real, synthetic, k) for k in (1, 2, 3)}
        return errors | {"auc": self.judge.utility(real, synthetic, held, "income")["auc"]}

    def quality(self) -> Iterator[Figures]:
        cases: dict[str, list[object]] = {
            "aim": ["--schema", self.schema],
            "aim, label": ["--schema", self.schema, "--label", "income"],
            "aim, no schema": [],
            "mst": ["--schema", self.schema, "--method", "mst"],
        }
        for case, options in cases.items():
            runs = [self.synth(self.adult, *options) | self.score_adult() for _ in self.repeats()]
            yield {"case": case} | means(runs)

    def larger(self) -> Iterator[Figures]:
        """Times are against those of another build at ε = 1, or else of this one."""
        acs = self.given.data / "acs-national2019.csv"
        tables: dict[Path, list[object]] = {
            self.adult: ["--schema", self.schema],
            acs: ["--schema", self.given.data / "acs-simple.schema.json", "--delta", 1e-5],
        }
        for data, options in tables.items():
            flags = [data, "--epsilon", 1, "--out", self.out, *options]
            other = self.given.against or self.given.build
            usual = means([cost(harness.cli(other, "synth", *flags)) for _ in self.repeats()])
            score = self.score_nist if data == acs else self.score_adult
            for epsilon in (1, 10):
                runs = [
                    self.synth(data, *options, epsilon=epsilon) | score() for _ in self.repeats()
                ]
                figures = means(runs)
                ratio = figures["cpu_seconds"] / usual["cpu_seconds"]
                yield {"data": data.name, "epsilon": epsilon, "cpu_ratio": ratio} | figures

    def score_nist(self) -> Figures:
        if not self.given.nist:
            return {}
        return harness.timed(self.given.nist, self.given.judge / "score_nist.py", self.out).json()

    def public(self) -> Iterator[Figures]:
        start = ["--set", f"public={self.given.data / 'adult-test.csv'}"]
        for options in ([], start):
            runs = [
                self.synth(self.adult, "--schema", self.schema, *options, epsilon=0.1)
                | self.score_adult()
                for _ in self.repeats()
            ]
            yield {"public": bool(options)} | means(runs)

    def peer(self) -> Iterator[Figures]:
        saved: Path | None = self.given.peer_results
        known = json.loads(saved.read_text()) if saved and saved.exists() else {}
        for method in METHODS:
            if method not in known:
                known[method] = self.run_peer(method)
            if saved:
                saved.write_text(json.dumps(known, indent=2))
            options = ["--schema", self.schema, "--method", method]
            ours = means([self.synth(self.adult, *options) for _ in self.repeats()])
            ratios = {
                f"times_fewer_{name}": known[method][name] / ours[name]
                for name in ("seconds", "cpu_seconds")
            }
            yield {"case": f"mbi {method}"} | known[method]
            yield {"case": method} | ours | ratios

    def run_peer(self, method: str) -> Figures:
        self.out.unlink(missing_ok=True)
        driver = Path(__file__).with_name("mbi_peer.py")
        files = [self.adult, self.schema, self.out]
        run = harness.timed(sys.executable, driver, method, *files, "--cpu-limit", self.given.limit)
        finished = self.out.exists()
        return cost(run) | {"finished": finished} | (self.score_adult() if finished else {})

    def wide(self) -> Iterator[Figures]:
        for name in WIDE:
            data = self.given.data / name
            # An identifier gets fresh ids, which no marginal should match.
            real = self.judge.read(data).drop(columns="ID", errors="ignore")
            for epsilon in (1, 10):
                runs = [
                    self.synth(data, epsilon=epsilon) | self.errors(real) for _ in self.repeats()
                ]
                yield {"case": f"{name}, epsilon {epsilon}"} | means(runs)

    def errors(self, real: Any) -> Figures:
        synthetic = self.judge.read(self.out)
        return {f"tvd{k}": self.judge.marginal_error(real, synthetic, k) for k in (1, 2)}

    def sites(self) -> Iterator[Figures]:
        declared: list[object] = ["--schema", self.schema, "--label", "income", "--sites", 5]
        cases: dict[str, list[object]] = {
            "5 sites": declared,
            "5 skewed sites": [*declared, "--split", "skewed"],
            "20 sites, no schema": ["--sites", 20],
        }
        for case, options in cases.items():
            runs = [self.synth(self.adult, *options) | self.score_adult() for _ in self.repeats()]
            yield {"case": case} | means(runs)

    def repeats(self) -> range:
        return range(self.given.repeats)


def main() -> None:
    every = (Bench.quality, Bench.larger, Bench.public, Bench.peer, Bench.wide, Bench.sites)
    parts = {part.__name__: part for part in every}
    parser = harness.parser(__doc__)
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--nist", type=Path, help="a Python with sdnist 2.4, for NIST's score")
    parser.add_argument("--against", type=Path, help="another build, whose times are the unit")
    parser.add_argument("--peer-results", type=Path, help="keeps mbi's figures, to use them again")
    parser.add_argument(
        "--limit",
        type=float,
        default=math.inf,
        help="stops mbi's AIM after about this many CPU seconds; its ratios are then lower bounds",
    )
    given = parser.parse_args()
    if not given.data or not given.judge:
        parser.error("--data and --judge are needed")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(given, Path(folder))
        for part in given.part or parts:
            for figures in parts[part](bench):
                short = {k: round(v, 4) if isinstance(v, float) else v for k, v in figures.items()}
                print(json.dumps(short), flush=True)


if __name__ == "__main__":
    main()
