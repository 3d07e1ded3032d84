"""How well histories survive with no schema, and how the time grows with the number of people."""

import statistics
import tempfile
from argparse import Namespace
from pathlib import Path

import harness
import pandas as pd

FLAGS = ("--person", "idcode", "--order", "year")


def persistence(path: Path) -> float:
    """The correlation of a wage with the one before."""
    table = pd.read_csv(path)
    return float(table.ln_wage.corr(table.groupby("idcode").ln_wage.shift()))


def quality(given: Namespace, out: Path) -> None:
    real = given.data / "nlswork.csv"
    print(f"The real wages' correlation is {persistence(real):.2f}.")
    print("| ε | Row before | Constant columns | Rows of a person | Varying | Wage | Seconds |")
    for epsilon in (1, 3, 10):
        runs = []
        for _ in range(given.runs):
            run = harness.cli(
                given.build, "synth", real, *FLAGS, "--epsilon", epsilon, "--out", out
            )
            scores = harness.judge(given.judge, "score_linked.py", "idcode", "year", real, out)
            figures = [scores[name] for name in ("lag", "cross", "sizes", "varying")]
            runs.append([*figures, persistence(out), run.seconds])
        means = (f"{statistics.mean(column):.3f}" for column in zip(*runs, strict=True))
        print(f"| {epsilon} | {' | '.join(means)} |")


def growth(given: Namespace, out: Path) -> None:
    real = pd.read_csv(given.data / "nlswork.csv", dtype=str, keep_default_na=False)
    seconds = []
    for copies in (1, 10, 100):
        data = out.with_name("copies.csv")
        people = (real.assign(idcode=real.idcode + f"-{copy}") for copy in range(copies))
        pd.concat(people).to_csv(data, index=False)
        run = harness.cli(given.build, "synth", data, *FLAGS, "--epsilon", 3, "--out", out)
        seconds.append(run.seconds)
        print(f"{copies} copies: {run.seconds / seconds[0]:.1f} times, {run.megabytes:.0f} MB")


def peer(given: Namespace, out: Path) -> None:
    real = given.data / "nlswork.csv"
    ours = harness.cli(given.build, "synth", real, *FLAGS, "--epsilon", 3, "--out", out)
    driver = Path(__file__).with_name("mostly_peer.py")
    theirs = harness.timed(given.peer, driver, real, "idcode", 3, out)
    scores = harness.judge(given.judge, "score_linked.py", "idcode", "year", real, out)
    print(f"MOSTLY AI at ε = 3: {scores}, wage {persistence(out):.2f}")
    print(f"It takes {theirs.seconds / ours.seconds:.0f} times as long,", end=" ")
    print(f"and {theirs.cpu_seconds / ours.cpu_seconds:.0f} times the processor time.")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer", type=Path, help="a Python with mostlyai-engine: runs that alone")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.peer:
            peer(given, Path(folder, "out.csv"))
            return
        quality(given, Path(folder, "out.csv"))
        growth(given, Path(folder, "out.csv"))


if __name__ == "__main__":
    main()
