"""How well links between tables survive with no schema, and how the time grows with the people."""

import statistics
import tempfile
from argparse import Namespace
from pathlib import Path

import harness
import pandas as pd

CHILDREN = ("events", "labs")
SCORES = ("orphans", "sizes", "cross", "lag")


def excess_deaths(folder: Path) -> float:
    """The share who died among subjects with diabetes, less that among the others."""
    subjects, events = (pd.read_csv(folder / f"{name}.csv") for name in ("subjects", "events"))
    diabetic = subjects.id.isin(events.id[events.event == "diabetes"])
    return float(subjects.status[diabetic].mean() - subjects.status[~diabetic].mean())


def synth(given: Namespace, data: Path, epsilon: float, out: Path) -> harness.Timed:
    flags = ("--links", given.data / "nafld.links.json", "--epsilon", epsilon, "--out", out)
    return harness.cli(given.build, "synth", data, *flags)


def quality(given: Namespace, out: Path) -> None:
    real = given.data / "nafld"
    print(f"The real excess of deaths is {excess_deaths(real):.3f}.")
    names = [f"{child} {score}" for child in CHILDREN for score in SCORES]
    print(f"| ε | {' | '.join(names)} | Deaths | Seconds |")
    for epsilon in given.epsilons:
        runs = []
        for _ in range(given.runs):
            run = synth(given, real, epsilon, out)
            figures = []
            for child in CHILDREN:
                files = [
                    side / f"{name}.csv" for name in (child, "subjects") for side in (real, out)
                ]
                scores = harness.judge(given.judge, "score_linked.py", "id", "days", *files)
                figures += [scores[name] for name in SCORES]
            runs.append([*figures, excess_deaths(out), run.seconds])
        means = (f"{statistics.mean(column):.3f}" for column in zip(*runs, strict=True))
        print(f"| {epsilon} | {' | '.join(means)} |")


def growth(given: Namespace, out: Path) -> None:
    data = out.with_name("copies")
    data.mkdir()
    seconds = []
    for copies in (1, 10):
        for name in ("subjects", *CHILDREN):
            real = pd.read_csv(given.data / f"nafld/{name}.csv", dtype=str, keep_default_na=False)
            people = (real.assign(id=real.id + f"-{copy}") for copy in range(copies))
            pd.concat(people).to_csv(data / f"{name}.csv", index=False)
        run = synth(given, data, 3, out)
        seconds.append(run.seconds)
        print(f"{copies} copies: {run.seconds / seconds[0]:.1f} times, {run.megabytes:.0f} MB")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--epsilons", type=float, nargs="+", default=[1, 3])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        quality(given, Path(folder, "out"))
        growth(given, Path(folder, "out"))


if __name__ == "__main__":
    main()
