"""The mixture method's quality and speed.

quality: accuracy of the judge's network on MNIST and Fashion-MNIST, as the mean of several runs.
speed:   Fashion-MNIST from file to file, beside scikit-learn's non-private PCA and mixtures.
others:  CIFAR-10, chest X-rays and the Adult table.
"""

import gzip
import statistics
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

import harness
import numpy as np
from harness import FASHION, TEST, TRAIN
from numpy.typing import NDArray


def synth(arguments: Namespace, data: Path, out: Path, *more: object) -> harness.Timed:
    words = ("synth", data, "--method", "mixture", "--out", out, *more)
    return harness.cli(arguments.build, *words)


def score_images(arguments: Namespace, train: Path, test: Path, epsilon: int, out: Path) -> None:
    scores = []
    for _ in range(arguments.runs):
        run = synth(arguments, train, out, "--epsilon", epsilon, "--delta", 1e-5)
        scores.append(harness.judge(arguments.judge, "score_images.py", out, test)["accuracy"])
    name = f"{train.parent.name}/{train.name}"
    mean = statistics.mean(scores)
    print(f"{name} ε={epsilon}: {mean:.4f} {scores}, {run.megabytes:.0f} MB", flush=True)


def quality(arguments: Namespace, scratch: Path) -> None:
    for epsilon in (1, 10):
        for folder in (arguments.data / "mnist", FASHION):
            score_images(arguments, folder / TRAIN, folder / TEST, epsilon, scratch / "out.npz")


def others(arguments: Namespace, scratch: Path) -> None:
    data = arguments.data
    for name in ("cifar10", "pneumonia"):
        train, test = data / f"{name}-train.npz", data / f"{name}-test.npz"
        score_images(arguments, train, test, 1, scratch / "out.npz")
    real, out = data / "adult-train.csv", scratch / "out.csv"
    label = real.read_text().partition("\n")[0].split(",")[-1]
    flags = ("--epsilon", 1, "--schema", data / "adult.schema.json", "--label", label)
    scores = []
    for _ in range(arguments.runs):
        synth(arguments, real, out, *flags)
        test = data / "adult-test.csv"
        scores.append(harness.judge(arguments.judge, "score_table.py", real, out, test, label))
    print(
        "adult ε=1:", {key: round(statistics.mean(s[key] for s in scores), 4) for key in scores[0]}
    )


def read_fashion() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    with gzip.open(FASHION / TRAIN) as file:
        images = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 28, 28)
    with gzip.open(FASHION / "train-labels-idx1-ubyte.gz") as file:
        return images, np.frombuffer(file.read(), np.uint8, offset=8)


def peer(out: Path) -> None:
    """PCA(64) and eight Gaussians a class, with no privacy."""
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    images, labels = read_fashion()
    pca = PCA(64)
    codes = pca.fit_transform(images.reshape(len(images), -1).astype(np.float32) / 255)
    drawn = np.empty_like(codes)
    # The mixtures' products are small, and the thread pools of numpy and SciPy fight over them.
    threadpool_limits(1)
    for label in np.unique(labels):
        rows = labels == label
        drawn[rows] = GaussianMixture(8, reg_covar=1e-4).fit(codes[rows]).sample(rows.sum())[0]
    pixels = (pca.inverse_transform(drawn).clip(0, 1) * 255).astype(np.uint8)
    np.savez(out, images=pixels.reshape(images.shape), labels=labels)


def show(name: str, run: harness.Timed) -> None:
    times = f"{run.seconds:.2f} s, {run.cpu_seconds:.2f} s of CPU"
    print(f"{name}: {times}, {run.megabytes:.0f} MB", flush=True)


def speed(arguments: Namespace, scratch: Path) -> None:
    out = scratch / "out.npz"
    ours = synth(arguments, FASHION / TRAIN, out, "--epsilon", 1)
    theirs = harness.timed(sys.executable, __file__, "peer")
    show("mixture", ours)
    show("scikit-learn", theirs)
    images, labels = read_fashion()
    for count in (6_000, 60_000, 600_000):
        rows = np.arange(count) % len(labels)
        np.savez(scratch / "in.npz", images=images[rows], labels=labels[rows])
        show(f"{count} images", synth(arguments, scratch / "in.npz", out, "--epsilon", 1))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("part", choices=["quality", "speed", "others", "peer"])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.part in ("quality", "others") and not (arguments.data and arguments.judge):
        parser.error("this part needs --data and --judge")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.part == "peer":
            peer(Path(scratch, "out.npz"))
        else:
            parts = {"quality": quality, "speed": speed, "others": others}
            parts[arguments.part](arguments, Path(scratch))


if __name__ == "__main__":
    main()
