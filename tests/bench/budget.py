"""The audit's bounds, and with --data and --judge the mixture paper's 5×5 search at ε=8."""

import statistics
import tempfile
from pathlib import Path

import harness

GRID = ["--grid", "clusters=1,2,4,8,16", "--grid", "radius=2,4,6,8,10"]


def audits(build: Path) -> None:
    for method in ("mixture", "mst", "aim"):
        for fault in ("none", "quarter-noise", "bounds-from-data"):
            flags = ["--method", method, "--epsilon", 2, "--fault", fault, "--seed", 1]
            run = harness.cli(build, "audit", *flags)
            bound = run.json()["epsilon_lower_bound"]
            print(f"audit {method}, fault {fault}: ε ≥ {bound:.2f} in {run.seconds:.1f} s")


def search(build: Path, data: Path, judge: Path) -> None:
    train = data / "mnist" / "train-images-idx3-ubyte.gz"
    test = data / "mnist" / "t10k-images-idx3-ubyte.gz"
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.npz")
        for command, flags in (("tune", GRID), ("synth", [])):
            scores = []
            for _ in range(3):
                budget = ["--epsilon", 8, "--delta", 1e-5]
                run = harness.cli(build, command, train, *budget, *flags, "--out", out)
                scores.append(harness.judge(judge, "score_images.py", out, test)["accuracy"])
                print(f"{command}: {scores[-1]} in {run.seconds:.1f} s", run.json().get("search"))
            print(f"{command}: mean accuracy {statistics.mean(scores):.4f}")


def main() -> None:
    arguments = harness.parser(__doc__).parse_args()
    audits(arguments.build)
    if arguments.data and arguments.judge:
        search(arguments.build, arguments.data, arguments.judge)


if __name__ == "__main__":
    main()
