"""Compares `understudy-cli evaluate` with SDMetrics and Anonymeter on Adult: scores and time.

It scores the default method's table at ε = 1. With --leaky it scores one that is half real rows
instead, so that the attacks have something to find. The real table is then cut to the test set's
size, because the two programs correct singling out for unequal sizes in different ways.
"""

import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import harness

PEERS = Path(__file__).with_name("evaluate_peers.py")


def make_leaky(real: Path, synthetic: Path, test: Path, folder: Path) -> tuple[Path, Path]:
    """A real table of the test set's size, and a synthetic one that copies half of it."""
    header, *rows = real.read_text().splitlines()
    size = len(test.read_text().splitlines()) - 1
    chance = random.Random(0)
    mixed = (
        chance.sample(rows[:size], size // 2) + synthetic.read_text().splitlines()[1 : size // 2]
    )
    chance.shuffle(mixed)
    cut, leaky = folder / "real.csv", folder / "leaky.csv"
    cut.write_text("\n".join([header, *rows[:size], ""]))
    leaky.write_text("\n".join([header, *mixed, ""]))
    return cut, leaky


def compare_fidelity(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    column_gaps = [abs(c["score"] - theirs["columns"][c["name"]]) for c in ours["columns"]]
    pairs = {frozenset(pair["columns"]): pair for pair in ours["pairs"]}
    pair_gaps = [
        abs(
            pairs[frozenset(p["columns"])]["correlation_score" if p["numeric"] else "score"]
            - p["score"]
        )
        for p in theirs["pairs"]
    ]
    print(f"  largest gap over {len(column_gaps)} columns: {max(column_gaps):.1e}")
    print(f"  largest gap over {len(pair_gaps)} pairs: {max(pair_gaps):.1e}")


def compare_risks(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    trials = {f"{a['name']}/{t['name']}": t for a in ours["attacks"] for t in a["trials"]}
    agreeing = 0
    for name, peer in theirs.items():
        (low, high), (peer_low, peer_high) = trials[name]["interval"], peer["interval"]
        overlap = low <= peer_high and peer_low <= high
        agreeing += overlap
        print(
            f"  {name:30} {trials[name]['risk']:.3f} ({low:.3f} to {high:.3f})"
            f"   Anonymeter {peer['risk']:.3f} ({peer_low:.3f} to {peer_high:.3f})"
            f"{'' if overlap else '   apart'}"
        )
    print(f"  intervals overlap in {agreeing} of {len(theirs)} attacks")


def compare(build: Path, python: Path, real: Path, synthetic: Path, test: Path) -> None:
    print(synthetic.stem)
    ours = harness.cli(build, "evaluate", real, synthetic, "--test", test, "--label", "income")
    peers = {
        name: harness.timed(python, PEERS, name, real, synthetic, test)
        for name in ("sdmetrics", "anonymeter")
    }
    compare_fidelity(ours.json()["fidelity"], peers["sdmetrics"].json())
    compare_risks(ours.json()["risk"], peers["anonymeter"].json())
    for name, run in {"understudy": ours, **peers}.items():
        print(
            f"  {name}: {run.seconds:.1f} s, {run.cpu_seconds:.1f} s of CPU, {run.megabytes:.0f} MB"
        )
    wall = sum(run.seconds for run in peers.values()) / ours.seconds
    cpu = sum(run.cpu_seconds for run in peers.values()) / ours.cpu_seconds
    print(f"  {wall:.1f} times faster by the clock, {cpu:.1f} by CPU time", flush=True)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument(
        "--python", type=Path, default=sys.executable, help="a Python with sdmetrics and anonymeter"
    )
    parser.add_argument("--leaky", action="store_true", help="score a table that leaks")
    given = parser.parse_args()
    real, test = given.data / "adult-train.csv", given.data / "adult-test.csv"
    schema = given.data / "adult.schema.json"
    with tempfile.TemporaryDirectory() as folder:
        synthetic = Path(folder, "private.csv")
        harness.cli(
            given.build, "synth", real, "--schema", schema, "--epsilon", 1, "--out", synthetic
        )
        if given.leaky:
            real, synthetic = make_leaky(real, synthetic, test, Path(folder))
        compare(given.build, given.python, real, synthetic, test)


if __name__ == "__main__":
    main()
