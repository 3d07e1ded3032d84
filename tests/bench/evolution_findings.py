"""The experiments of arXiv 2506.08312 on made-up points, for `evolution.py findings`.

Runs are of the convergent variant without its final variation, unless they are called practical.
The error is the exact 1-Wasserstein distance between 1,000 real and 1,000 synthetic points.
"""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import harness
import matplotlib.pyplot as plt
import numpy as np
import ot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Options = dict[str, object]

SAMPLE = 1000
RECORDS = 1000
CONVERGENT: Options = {"variant": "convergent", "final-degree": 0}
random = np.random.default_rng(0)


def corner(count: int, intrinsic: int = 2, ambient: int = 0) -> Floats:
    """Uniform in the part of the unit ball where the first `intrinsic` values are positive."""
    points = np.abs(random.normal(size=(count, intrinsic)))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    points *= random.random((count, 1)) ** (1 / intrinsic)
    return np.pad(points, ((0, 0), (0, max(0, ambient - intrinsic))))


def clusters(count: int) -> Floats:
    centres = 0.45 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    points: Floats = centres[np.arange(count) % 4] + 0.06 * random.normal(size=(count, 2))
    return points


def distance(real: Floats, drawn: Floats) -> float:
    costs = ot.dist(real[:SAMPLE], drawn[:SAMPLE], "euclidean")
    return float(ot.emd2([], [], costs, numItermax=10**7))


class Lab:
    """Runs on points in the unit ball, and prints each curve as a line of JSON."""

    def __init__(self, arguments: Namespace, scratch: Path) -> None:
        self.arguments, self.scratch = arguments, scratch

    def save(self, name: str, points: Floats) -> Path:
        np.savez(self.scratch / name, features=points.astype(np.float32))
        return self.scratch / name

    def run(self, real: Floats, options: Options, epsilon: float = 1) -> Floats:
        out = self.scratch / "out.npz"
        sets = [word for key, value in options.items() for word in ("--set", f"{key}={value}")]
        harness.cli(
            self.arguments.build,
            *("synth", self.save("real.npz", real), "--method", "evolution", "--out", out),
            "--force",
            *("--epsilon", epsilon, "--delta", 1e-4, "--rows", SAMPLE, "--set", "radius=1", *sets),
        )
        drawn: Floats = np.load(out)["features"].astype(np.float64)
        return drawn

    def error(self, real: Floats, options: Options, epsilon: float = 1) -> float:
        runs = range(self.arguments.runs)
        return float(np.mean([distance(real, self.run(real, options, epsilon)) for _ in runs]))


def curve(axes: Axes, name: str, xs: Sequence[float], errors: list[float]) -> None:
    axes.plot(xs, errors, marker="o", markersize=4, label=name)
    axes.set_xticks(xs, [f"{x:g}" for x in xs])
    axes.minorticks_off()
    axes.legend(frameon=False, fontsize="small")
    rounded = [round(error, 3) for error in errors]
    line = {"plot": axes.get_title(), "curve": name, "x": xs, "error": rounded}
    print(json.dumps(line, ensure_ascii=False), flush=True)


def panel(axes: Axes, title: str, label: str) -> Axes:
    axes.set(title=title, xlabel=label, ylabel="Wasserstein error")
    axes.set_xscale("symlog", linthresh=1 if label == "Rounds T" else 0.01, linscale=0.3)
    return axes


def rounds(lab: Lab, first: Axes, second: Axes) -> None:
    real, counts = corner(RECORDS), [0, 1, 2, 4, 8, 16, 50, 200]
    panel(first, "Rounds, with and without noise", "Rounds T")
    fixed = CONVERGENT | {"population": 25, "alpha": 0.15}
    for name, epsilon in (("ε = 1", 1), ("No noise (ε = 10,000)", 1e4)):
        errors = [lab.error(real, fixed | {"rounds": t}, epsilon) for t in counts]
        curve(first, name, counts, errors)

    panel(second, "A good start and a bad one", "Rounds T")
    far = -0.65 + 0.02 * random.normal(size=(RECORDS, 2))
    for name, start in (("From the same distribution", corner(RECORDS)), ("From afar", far)):
        begun = CONVERGENT | {"start": lab.save("start.npz", start), "population": 200}
        curve(
            second, name, counts[:7], [lab.error(real, begun | {"rounds": t}) for t in counts[:7]]
        )


def sizes(lab: Lab, first: Axes, second: Axes, third: Axes) -> None:
    real, populations = corner(RECORDS), [2, 5, 20, 80, 300, 1000]
    errors = [lab.error(real, CONVERGENT | {"population": n}) for n in populations]
    curve(panel(first, "Population", "Survivors n_s"), "Convergent", populations, errors)

    counts, epsilons = [100, 300, 1000, 3000, 10_000], [0.1, 0.3, 1, 3, 10]
    panel(second, "Records", "n")
    panel(third, "Budget", "ε")
    for name, options in (("Convergent", CONVERGENT), ("Practical", Options())):
        curve(second, name, counts, [lab.error(corner(n), options) for n in counts])
        curve(third, name, epsilons, [lab.error(real, options, e) for e in epsilons])


def dimensions(lab: Lab, axes: Axes) -> None:
    widths = [2, 4, 8, 16, 32]
    panel(axes, "Dimension, at n = 10,000", "Dimension d")
    options = CONVERGENT | {"rounds": 60, "alpha": 0.06, "population": 60}
    curve(axes, "Data fills it", widths, [lab.error(corner(10_000, d), options) for d in widths])
    errors = [lab.error(corner(10_000, 2, d), options) for d in widths]
    curve(axes, "Data lies in a plane", widths, errors)
    floors = [distance(corner(SAMPLE, d), corner(SAMPLE, d)) for d in widths]
    curve(axes, "Two real samples that fill it", widths, floors)


def four_clusters(lab: Lab, row: Any, name: str, options: Options) -> None:
    """Shows the run with the median error."""
    for axes, count in zip(row, (100, 1000, 10_000), strict=True):
        real = clusters(count)
        runs = [lab.run(real, options) for _ in range(lab.arguments.runs)]
        errors = [distance(real, drawn) for drawn in runs]
        median = np.argsort(errors)[len(runs) // 2]
        axes.scatter(*real[:SAMPLE].T, s=4, label="Real")
        axes.scatter(*runs[median].T, s=6, label="Synthetic")
        title = f"n = {count:,}: error {errors[median]:.2f}"
        axes.set(title=title, xlim=(-1, 1), ylim=(-1, 1), xticks=[], yticks=[])
    row[0].set_ylabel(name)
    row[-1].legend(frameon=False, loc="lower center", ncols=2)


def save(figure: Figure, path: Path) -> None:
    from PIL import Image

    figure.savefig(path, dpi=90)
    Image.open(path).convert("RGB").quantize(64).save(path, optimize=True)


def draw(arguments: Namespace, scratch: Path) -> None:
    plt.switch_backend("agg")
    plt.style.use("tableau-colorblind10")
    lab = Lab(arguments, scratch)
    figure, grid = plt.subplots(2, 3, figsize=(11, 6.4), layout="constrained")
    rounds(lab, grid[0, 0], grid[0, 1])
    sizes(lab, grid[0, 2], grid[1, 0], grid[1, 1])
    dimensions(lab, grid[1, 2])
    for axes in grid.flat:
        axes.set_ylim(0, 1.2 * axes.get_ylim()[1])
    save(figure, arguments.plots / "evolution-findings.png")
    figure, grid = plt.subplots(2, 3, figsize=(8, 5.6), layout="constrained")
    four_clusters(lab, grid[0], "Convergent", CONVERGENT)
    four_clusters(lab, grid[1], "Practical", {})
    save(figure, arguments.plots / "evolution-clusters.png")
