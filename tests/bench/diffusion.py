"""The diffusion method's quality and speed.

targets:  Adult at ε=1 with one site and with five, with and without a label.
epsilons: Adult and credit default at four budgets, beside aim, with five classifiers and attacks.
sites:    Both tables at ε=1, against the number of sites, the local steps and the strategy.
noise:    Independent, banded and curvature noise.
speed:    A default run beside PyTorch with Opacus, and the published network beside the peak.
"""

import importlib
import json
import statistics
import sys
import tempfile
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
import pandas as pd

# The largest ε that the program takes. Gradients are still clipped.
NO_PRIVACY = 10_000
FIVE = "--sites 5"
SCHEMA_FORMAT = "understudy-schema/1"


@dataclass(frozen=True)
class Table:
    name: str
    train: Path
    test: Path
    schema: Path
    label: str


def credit_schema(names: list[str]) -> dict[str, Any]:
    """Round, loose bounds, as a holder would state them."""
    bounds = {
        "LIMIT": (0, 1_000_000),
        "AGE": (18, 80),
        "BILL": (-500_000, 2_000_000),
        "PAY_AMT": (0, 2_000_000),
        "PAY_": (-2, 9),
    }
    codes = {"SEX": range(1, 3), "EDUCATION": range(7), "MARRIAGE": range(4), names[-1]: range(2)}
    columns = []
    for name in names:
        column: dict[str, Any] = {"name": name, "nullable": False}
        if name in codes:
            column |= {"type": "category", "values": [str(code) for code in codes[name]]}
        else:
            low, high = next(pair for start, pair in bounds.items() if name.startswith(start))
            column |= {"type": "integer", "min": low, "max": high}
        columns.append(column)
    return {"format": SCHEMA_FORMAT, "columns": columns}


def credit(data: Path, scratch: Path) -> Table:
    """The table without its ids, and with every fifth row set aside."""
    header, *lines = (data / "credit-default.csv").read_text().splitlines()
    names = header.split(",")[1:]
    rows = [",".join(str(int(float(cell))) for cell in line.split(",")[1:]) for line in lines]
    train, test, schema = (scratch / f"credit{end}" for end in (".csv", "-test.csv", ".json"))
    for path, held in ((train, False), (test, True)):
        part = [row for index, row in enumerate(rows) if (index % 5 == 0) == held]
        path.write_text("\n".join([",".join(names), *part]) + "\n")
    schema.write_text(json.dumps(credit_schema(names)))
    return Table("credit", train, test, schema, names[-1])


class Study:
    def __init__(self, given: Namespace, scratch: Path) -> None:
        self.given = given
        self.out = scratch / "synthetic.csv"
        files = ("adult-train.csv", "adult-test.csv", "adult.schema.json")
        train, test, schema = (given.data / name for name in files)
        self.adult = Table("adult", train, test, schema, "income")
        self.tables = [self.adult, credit(given.data, scratch)]

    def synth(self, table: Table, epsilon: float, flags: str, *more: object) -> harness.Timed:
        self.out.unlink(missing_ok=True)
        method = () if "--method" in flags else ("--method", "diffusion")
        words = ("--epsilon", epsilon, "--schema", table.schema, "--out", self.out, *method)
        more = (*more, "--force")  # The smallest ε are meant to be mostly noise.
        return harness.cli(self.given.build, "synth", table.train, *words, *flags.split(), *more)

    def judged(self, table: Table) -> tuple[float, float]:
        """The 2-way error and the AUC. The scorer is imported, to skip its slow 3-way error."""
        sys.path.append(str(self.given.judge))
        judge = importlib.import_module("score_table")
        paths = (table.train, table.test, self.out)
        real, test, synthetic = (pd.read_csv(path, keep_default_na=False) for path in paths)
        auc = judge.utility(real, synthetic, test, table.label)["auc"]
        return judge.marginal_error(real, synthetic, 2), auc

    def evaluated(self, table: Table) -> str:
        """The paper's three measures, by Understudy's own evaluation of the last run."""
        words = (table.train, self.out, "--test", table.test, "--label", table.label)
        scores = harness.cli(self.given.build, "evaluate", *words).json()
        accuracy = statistics.mean(m["synthetic"]["accuracy"] for m in scores["utility"]["models"])
        fidelity = (scores["fidelity"]["column_score"] + scores["fidelity"]["pair_score"]) / 2
        attacks = [a for a in scores["risk"]["attacks"] if not a["name"].startswith("member")]
        risk = statistics.mean(attack["risk"] for attack in attacks)
        leaks = sum(attack["verdict"] == "leak" for attack in attacks)
        return f", utility {accuracy:.3f}, fidelity {fidelity:.3f}, risk {risk:.3f} ({leaks} leaks)"

    def case(
        self, table: Table, epsilon: float, flags: str, labelled: bool = True, paper: bool = False
    ) -> None:
        label = ("--label", table.label) if labelled else ()
        errors, aucs, seconds = [], [], []
        for _ in range(self.given.runs):
            seconds.append(self.synth(table, epsilon, flags, *label).cpu_seconds)
            error, auc = self.judged(table)
            errors.append(error)
            aucs.append(auc)
        print(
            f"{table.name} ε={epsilon} {flags}{'' if labelled else ' (no label)'}:",
            f"2-way {statistics.mean(errors):.4f} ({min(errors):.4f} to {max(errors):.4f}),",
            f"AUC {statistics.mean(aucs):.4f} ({min(aucs):.4f} to {max(aucs):.4f}),",
            f"{statistics.mean(seconds):.1f} s of CPU{self.evaluated(table) if paper else ''}",
            flush=True,
        )

    def targets(self) -> None:
        for labelled in (True, False):
            for flags in ("", FIVE):
                self.case(self.adult, 1, flags, labelled)

    def epsilons(self) -> None:
        for table in self.tables:
            for epsilon in (0.2, 1, 10, NO_PRIVACY):
                for flags in ("--method aim", "", FIVE):
                    self.case(table, epsilon, flags, paper=True)
                if table is self.adult:
                    self.case(table, epsilon, f"{FIVE} --set form=findiff", paper=True)

    def sites(self) -> None:
        cases = [f"--sites {count}" for count in (2, 10, 20)]
        cases += [f"{FIVE} --set local-steps={steps}" for steps in (2, 50, 100)]
        cases += [f"{FIVE} --set sites-per-round=2", f"{FIVE} --split skewed"]
        cases += [f"{FIVE} --set strategy={name}" for name in ("fedprox", "fedadam", "fedyogi")]
        for table in self.tables:
            for flags in cases:
                self.case(table, 1, flags)

    def noise(self) -> None:
        for epsilon in (1, 10):
            for name in ("independent", "banded", "curvature"):
                self.case(self.adult, epsilon, f"{FIVE} --set noise={name}")

    def speed(self) -> None:
        adult, model = self.adult, self.out.with_suffix(".usmodel")
        runs = [self.synth(adult, 1, "--label income", "--model", model) for _ in range(3)]
        ours = min(runs, key=lambda run: run.seconds)
        print(f"diffusion: {ours.seconds:.2f} s, {ours.cpu_seconds:.2f} s of CPU", flush=True)
        bench = self.given.build / "bench" / "bench_diffusion"
        shape = harness.timed(bench, "shape", model).output
        peer = Path(__file__).with_name("diffusion_peer.py")
        for mode in self.given.opacus_modes:
            theirs = harness.timed(sys.executable, peer, adult.train, shape, mode, self.out).json()
            print(
                f"Opacus, {mode}, without its imports: {theirs['seconds']:.2f} s,",
                f"{theirs['cpu_seconds']:.2f} s of CPU,",
                f"{theirs['seconds'] / ours.seconds:.1f} times as long",
                f"(2-way error and AUC: {self.judged(adult)})" if self.given.judge else "",
                flush=True,
            )
        print("3×1024:", harness.timed(bench, "peak", adult.train, adult.schema, "income").json())


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("part", choices=["targets", "epsilons", "sites", "noise", "speed"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--opacus-modes", nargs="+", default=["ghost"], help="such as hooks")
    given = parser.parse_args()
    if not given.data or not (given.judge or given.part == "speed"):
        parser.error("this part needs --data, and all but speed need --judge")
    with tempfile.TemporaryDirectory() as scratch:
        getattr(Study(given, Path(scratch)), given.part)()


if __name__ == "__main__":
    main()
