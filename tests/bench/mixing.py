"""The mixing method's quality and speed.

quality: accuracy of the judge's network on MNIST at ε = 10, as the mean of several default runs.
plots:   accuracy against ε, l and the number of sites, on MNIST and Fashion-MNIST. Each point is
         one run, scored on 15,000 of its images. It writes mixing.png and mixing.csv to --out,
         and reuses the points that the latter already holds.
speed:   MNIST from file to file at one site, beside the same steps in numpy.
"""

import gzip
import os
import statistics
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any, TypeAlias

import harness
import numpy as np
from harness import FASHION, TEST, TRAIN
from numpy.typing import NDArray

DELTA = 1e-5
TRUSTS = ("masked", "cape", "independent")
USUAL = {"ε": 10, "l": 16, "sites": 10}
AXES = {"ε": (1, 3, 10), "l": (2, 16), "sites": (3, 10)}

Floats: TypeAlias = NDArray[np.float32]


def synth(arguments: Namespace, folder: Path, out: Path, *more: object) -> harness.Timed:
    more = (*more, "--force")  # The smallest ε are meant to be mostly noise.
    words = ("synth", folder / TRAIN, "--method", "mixing", "--delta", DELTA, "--out", out, *more)
    return harness.cli(arguments.build, *words)


def accuracy(arguments: Namespace, folder: Path, out: Path, *more: object) -> float:
    synth(arguments, folder, out, *more)
    return float(harness.judge(arguments.judge, "score_images.py", out, folder / TEST)["accuracy"])


def settings(**options: object) -> list[str]:
    return [word for name, value in options.items() for word in ("--set", f"{name}={value}")]


def quality(arguments: Namespace, scratch: Path) -> None:
    published = settings(l=4, restore="false", encoder="pixels")
    cases: dict[str, list[Any]] = {
        "one site": [],
        "cape, 10 sites": ["--sites", 10, *settings(trust="cape")],
        "one site, l=4, pixels, not restored": published,
    }
    for name, flags in cases.items():
        folder, out = arguments.data / "mnist", scratch / "out.npz"
        scores = [
            accuracy(arguments, folder, out, "--epsilon", 10, *flags) for _ in range(arguments.runs)
        ]
        print(f"{name}: {statistics.mean(scores):.4f} {scores}", flush=True)


def plots(arguments: Namespace, scratch: Path) -> None:
    import matplotlib.pyplot as plt

    folders = {"MNIST": arguments.data / "mnist", "Fashion-MNIST": FASHION}
    table = arguments.out / "mixing.csv"
    if not table.exists():
        table.write_text("data,trust,epsilon,l,sites,accuracy\n")

    def point(data: str, trust: str, epsilon: int, order: int, sites: int) -> float:
        key = f"{data},{trust},{epsilon},{order},{sites},"
        for line in table.read_text().splitlines():
            if line.startswith(key):
                return 100 * float(line.removeprefix(key))
        flags = ["--epsilon", epsilon, "--rows", 15_000, "--sites", sites, *settings(l=order)]
        flags += settings(trust=trust) if sites > 1 else []
        score = accuracy(arguments, folders[data], scratch / "out.npz", *flags)
        with table.open("a") as file:
            print(f"{key}{score}", file=file)
        return 100 * score

    figure, panels = plt.subplots(2, 3, figsize=(9, 5), sharey="row", layout="constrained")
    styles = (("#000000", "o--"), ("#0072b2", "s-"), ("#009e73", "^-"), ("#d55e00", "v-"))
    for data, row in zip(folders, panels, strict=True):
        row[0].set_ylabel(f"{data} accuracy (%)")
        for (axis, values), panel in zip(AXES.items(), row, strict=True):
            for trust, (colour, style) in zip(("one site", *TRUSTS), styles, strict=True):
                cases = [USUAL | {axis: value} for value in values]
                scores = [
                    point(data, trust, c["ε"], c["l"], c["sites"] if trust in TRUSTS else 1)
                    for c in cases
                ]
                panel.plot(values, scores, style, color=colour, label=trust, markersize=4)
            panel.set(xscale="log", xlabel=axis)
            panel.set_xticks(values, [str(value) for value in values])
            panel.minorticks_off()
    panels[0][2].legend(frameon=False, loc="lower left")
    figure.savefig(arguments.out / "mixing.png", dpi=90)


def secure_normal(rows: int, columns: int) -> Floats:
    """Box and Muller's transform of the operating system's random bytes."""
    count = rows * columns
    words = np.frombuffer(os.urandom(8 * (count // 2 + 1)), np.uint32).reshape(2, -1)
    uniform = (words.astype(np.float32) + 0.5) * np.float32(2**-32)
    radius, angle = np.sqrt(-2 * np.log(uniform[0])), np.float32(2 * np.pi) * uniform[1]
    values = np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])
    return values[:count].reshape(rows, columns).astype(np.float32, copy=False)


def calibrate(rate: float, mixes: int, epsilon: float) -> float:
    import dp_accounting as dp

    def event(noise: float) -> Any:
        sampled = dp.PoissonSampledDpEvent(rate, dp.GaussianDpEvent(noise))
        return dp.SelfComposedDpEvent(sampled, mixes)

    return float(
        dp.calibrate_dp_mechanism(
            lambda: dp.pld.PLDAccountant(value_discretization_interval=1e-3),
            event,
            epsilon,
            DELTA,
            dp.ExplicitBracketInterval(0.3, 2),
            tol=1e-3,
        )
    )


def peer(folder: Path, out: Path, multiplier: float | None) -> None:
    """The default run at ε = 10. It calibrates once, for the smallest class, unless told."""
    from scipy import sparse

    with gzip.open(folder / TRAIN) as file:
        images = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
    with gzip.open(folder / "train-labels-idx1-ubyte.gz") as file:
        labels = np.frombuffer(file.read(), np.uint8, offset=8)
    order, width, survey_noise = USUAL["l"], 128, 10
    steps = np.arange(28)
    cosines = np.cos(np.pi * np.outer(steps, steps + 0.5) / 28)
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    lowest = np.argsort(np.add.outer(steps**2, steps**2), axis=None)[:width]
    basis = np.kron(cosines, cosines)[lowest].astype(np.float32)
    codes = images.astype(np.float32) @ (basis.T / 255)
    sizes = np.bincount(labels) + survey_noise * secure_normal(1, 10)[0]
    multiplier = multiplier or calibrate(order / sizes.min(), round(sizes.min()), 9)

    random = np.random.default_rng()
    made = []
    for label, size in enumerate(sizes):
        rows, mixes = codes[labels == label], round(size)
        centre = (rows.sum(0) + 28 * survey_noise * secure_normal(1, width)[0]) / np.float32(size)
        rows -= centre
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        radius = np.float32((lengths.sum() + 28 * survey_noise * secure_normal(1, 1)[0, 0]) / size)
        rows /= np.maximum(lengths, radius)
        # Geometric gaps through the table of mixes and records are Poisson sampling.
        cells = np.cumsum(random.geometric(order / size, round(1.1 * order * len(rows)))) - 1
        cells = cells[cells < mixes * len(rows)]
        entries = (np.ones(len(cells), np.float32), np.divmod(cells, len(rows)))
        drawn = sparse.csr_array(entries, shape=(mixes, len(rows))) @ rows
        drawn += multiplier * secure_normal(mixes, width)
        drawn /= order
        values, axes = np.linalg.eigh(drawn.T @ drawn / mixes)
        gains = np.sqrt(order * np.maximum(0, 1 - (multiplier / order) ** 2 / values))
        pixels = (centre + drawn @ (radius * (axes * gains) @ axes.T)) @ (255 * basis)
        made.append(pixels.clip(0, 255, out=pixels).astype(np.uint8))
    classes = np.repeat(np.arange(10), [len(part) for part in made])
    shuffled = random.permutation(len(classes))
    np.savez(
        out, images=np.concatenate(made)[shuffled].reshape(-1, 28, 28), labels=classes[shuffled]
    )


def speed(arguments: Namespace, scratch: Path) -> None:
    folder, out = arguments.data / "mnist", scratch / "out.npz"
    numpy = (sys.executable, __file__, "peer", "--data", arguments.data, "--out", scratch)
    cape = ("--epsilon", 10, "--sites", 10, *settings(trust="cape"))
    cases = {
        "mixing": lambda: synth(arguments, folder, out, "--epsilon", 10),
        "numpy": lambda: harness.timed(*numpy),
        "numpy, told the noise": lambda: harness.timed(*numpy, "--multiplier", 0.5),
        "mixing, 10 sites with cape": lambda: synth(arguments, folder, out, *cape),
    }
    ours = 0.0
    for name, case in cases.items():
        run = min((case() for _ in range(arguments.runs)), key=lambda one: one.seconds)
        ours = ours or run.seconds
        times = f"{run.seconds:.2f} s ({run.seconds / ours:.1f}x), {run.cpu_seconds:.2f} s of CPU"
        print(f"{name}: {times}, {run.megabytes:.0f} MB", flush=True)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("part", choices=["quality", "plots", "speed", "peer"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path(), help="a folder for the results")
    parser.add_argument("--multiplier", type=float, help="spares the peer its calibration")
    arguments = parser.parse_args()
    if not arguments.data or (arguments.part in ("quality", "plots") and not arguments.judge):
        parser.error("give --data, and --judge for quality and plots")
    if arguments.part == "peer":
        peer(arguments.data / "mnist", arguments.out / "peer.npz", arguments.multiplier)
        return
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"quality": quality, "plots": plots, "speed": speed}
        parts[arguments.part](arguments, Path(scratch))


if __name__ == "__main__":
    main()
