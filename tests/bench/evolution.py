"""Private Evolution's quality and speed.

points:   the judge's Wasserstein error on earthquake positions, as the mean of several runs.
digits:   the judge's accuracy on MNIST from drawn glyphs, and from a public pool.
table:    the Adult table, beside aim.
speed:    votes beside FAISS's exact search, and the projection beside POT and an LP solver.
findings: the paper's experiments on made-up points, drawn into --plots.
"""

import statistics
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import harness
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]


def synth(
    arguments: Namespace, data: Path, out: Path, options: str, *more: object
) -> harness.Timed:
    """`options` holds OPTION=VALUE pairs between spaces."""
    sets = [word for option in options.split() for word in ("--set", option)]
    words = ("synth", data, "--method", "evolution", "--out", out, "--epsilon", 1, *sets, *more)
    return harness.cli(arguments.build, *words)


def report(name: str, scores: list[dict[str, Any]], run: harness.Timed) -> None:
    means = {key: round(statistics.mean(s[key] for s in scores), 4) for key in scores[0]}
    runs = [next(iter(score.values())) for score in scores]
    print(f"{name}: {means} {runs}, {run.cpu_seconds:.1f} s of CPU, {run.megabytes:.0f} MB")


def points(arguments: Namespace, scratch: Path) -> None:
    real, out = arguments.data / "earthquakes.csv", scratch / "out.csv"
    schema = arguments.data / "earthquakes.schema.json"
    for options in arguments.options or ("", "variant=convergent"):
        scores = []
        for _ in range(arguments.runs):
            run = synth(arguments, real, out, options, "--schema", schema)
            scores.append(harness.judge(arguments.judge, "score_points.py", real, out))
        report(options or "default", scores, run)


def digits(arguments: Namespace, scratch: Path) -> None:
    folder, out = arguments.data / "mnist", scratch / "out.npz"
    real, test = folder / "train-images-idx3-ubyte.gz", folder / "t10k-images-idx3-ubyte.gz"
    for options in arguments.options or (
        "",
        "rounds=0",
        "characters=digits",
        "pool=practice:digits",
    ):
        scores = []
        for _ in range(arguments.runs):
            run = synth(arguments, real, out, options, "--delta", 1e-5)
            scores.append(harness.judge(arguments.judge, "score_images.py", out, test))
        report(options or "default", scores, run)


def table(arguments: Namespace, scratch: Path) -> None:
    real, test = arguments.data / "adult-train.csv", arguments.data / "adult-test.csv"
    out, label = scratch / "out.csv", real.read_text().partition("\n")[0].split(",")[-1]
    flags = ("--schema", arguments.data / "adult.schema.json", "--label", label)
    for options in arguments.options or ("", "aim"):
        scores = []
        for _ in range(arguments.runs):
            if options == "aim":
                words = ("synth", real, "--method", "aim", "--epsilon", 1, "--out", out, *flags)
                run = harness.cli(arguments.build, *words)
            else:
                run = synth(arguments, real, out, options, *flags)
            scores.append(harness.judge(arguments.judge, "score_table.py", real, out, test, label))
        report(options or "default", scores, run)


def least_seconds(work: Callable[[], Any]) -> tuple[float, Any]:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def bench(
    arguments: Namespace, scratch: Path, part: str, first: Floats, second: Floats, last: object
) -> dict[str, Any]:
    first.tofile(scratch / "first")
    second.tofile(scratch / "second")
    program = arguments.build / "bench" / "bench_evolution"
    files = (scratch / "first", scratch / "second")
    return harness.timed(program, part, first.shape[1], *files, last).json()


def faiss_votes(candidates: Floats, voters: Floats) -> Any:
    import faiss

    index = faiss.IndexFlatL2(candidates.shape[1])
    index.add(candidates)
    return index.search(voters, 1)[1].ravel()


def signed_votes(count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Candidates in the unit square, with the vote shares of a round at the usual noise."""
    from scipy.spatial import KDTree

    def places(size: int, spread: float) -> Floats:
        centres = np.array([[0.25, 0.25], [0.3, 0.75], [0.7, 0.3], [0.75, 0.7]])
        drawn = centres[random.integers(4, size=size)] + spread * random.normal(size=(size, 2))
        return drawn.clip(0, 1).astype(np.float32)

    candidates = places(count, 0.08)
    votes = np.bincount(KDTree(candidates).query(places(20_000, 0.05))[1], minlength=count)
    return candidates, votes / 20_000 + random.normal(size=count) * 3.5 / count


def lp_objective(places: Floats, masses: Floats, diameter: float) -> float:
    """From the definition: the most that t − Σ f·mass can be, for a bounded Lipschitz f ≥ t."""
    from scipy.optimize import linprog
    from scipy.spatial.distance import cdist

    count = len(masses)
    unit = np.eye(count + 1)
    first, second = np.nonzero(~np.eye(count, dtype=bool))
    rows = np.r_[unit[first] - unit[second], unit[-1] - unit[:-1]]
    limits = np.r_[cdist(places, places)[first, second], np.zeros(count)]
    return -float(linprog(np.r_[masses, -1], rows, limits, bounds=(-diameter, diameter)).fun)


def dense_problem(places: Floats, masses: Floats, diameter: float) -> tuple[Floats, Floats, Floats]:
    """The same transport with every arc: heaps and a spare source, to holes and a spare sink."""
    from scipy.spatial.distance import cdist

    heaps, holes = masses[masses > 0], -masses[masses < 0]
    moved = min(holes.sum(), heaps.sum() - 1)
    costs = np.pad(cdist(places[masses > 0], places[masses < 0]), (0, 1))
    costs[-1, -1] = 2 * diameter
    return np.r_[heaps, holes.sum() - moved], np.r_[holes, heaps.sum() - moved], costs


def speed(arguments: Namespace, scratch: Path) -> None:
    import ot

    random = np.random.default_rng(0)
    for width in (2, 16, 256, 1024):
        candidates = random.random((4000, width), np.float32)
        voters = random.random((20_000 if width > 256 else 60_000, width), np.float32)
        ours = bench(arguments, scratch, "vote", candidates, voters, scratch / "out")["seconds"]
        theirs, chosen = least_seconds(partial(faiss_votes, candidates, voters))
        same = np.mean(np.fromfile(scratch / "out", np.int32) == chosen)
        print(
            f"{len(voters)} votes in {width} dimensions: {ours:.4f} s, FAISS {theirs:.4f} s, "
            f"{theirs / ours:.1f} times as fast, {same:.2%} the same"
        )

    diameter, gaps = 2**0.5, []
    for count in range(5, 65, 3):
        places, masses = signed_votes(count, random)
        masses *= (0.2, 0.6, 1)[count // 3 % 3]
        found = bench(arguments, scratch, "project", places, masses, diameter)
        gaps.append(abs(found["objective"] - lp_objective(places, masses, diameter)))
    print(f"projection against HiGHS on {len(gaps)} cases: differs by at most {max(gaps):.1e}")
    for _ in range(3):
        places, masses = signed_votes(4000, random)
        found = bench(arguments, scratch, "project", places, masses, diameter)
        problem = dense_problem(places, masses, diameter)
        theirs, cost = least_seconds(partial(ot.emd2, *problem, numItermax=10**8))
        gap = abs(cost + diameter * abs(masses.sum() - 1) - found["objective"])
        print(
            f"projection of 4000: {found['seconds']:.4f} s, POT {theirs:.4f} s, "
            f"{theirs / found['seconds']:.1f} times as fast, differs by {gap:.1e}"
        )


def findings(arguments: Namespace, scratch: Path) -> None:
    import evolution_findings

    evolution_findings.draw(arguments, scratch)


def main() -> None:
    parts = {part.__name__: part for part in (points, digits, table, speed, findings)}
    parser = harness.parser(__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--options", nargs="*", help='settings to try, as in "rounds=2 lookahead=4"'
    )
    parser.add_argument("--plots", type=Path, default=Path(), help="the folder for the plots")
    arguments = parser.parse_args()
    if arguments.part in ("points", "digits", "table") and not (arguments.data and arguments.judge):
        parser.error("this part needs --data and --judge")
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](arguments, Path(scratch))


if __name__ == "__main__":
    main()
