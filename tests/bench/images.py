"""Accuracy of the judge's convolutional network after training on synthetic images, at δ = 1e-5.

Each argument is SET:PRESET:EPSILON, such as fashion:best:1. It needs torch and scikit-learn.
"""

import statistics
import tempfile
from argparse import Namespace
from pathlib import Path

import harness
import numpy as np
from PIL import Image
from sklearn.datasets import load_digits


def optical_digits(folder: Path) -> tuple[Path, Path]:
    """UCI's 1,797 digits of 8×8 pixels, with a random 400 to test on."""
    whole = load_digits()
    images = (whole.images * 255 / 16).round().astype(np.uint8)
    test, train = np.split(np.random.default_rng(0).permutation(len(images)), [400])
    paths = folder / "train.npz", folder / "test.npz"
    for path, rows in zip(paths, (train, test), strict=True):
        np.savez(path, images=images[rows], labels=whole.target[rows])
    return paths


def files_of(name: str, data: Path, folder: Path) -> tuple[Path, Path]:
    if name == "optical":
        return optical_digits(folder)
    if name in ("mnist", "fashion"):
        return harness.idx_files(data / name if name == "mnist" else harness.FASHION)
    return data / f"{name}-train.npz", data / f"{name}-test.npz"


def save_strip(images: Path, picture: Path) -> None:
    """The first twenty images side by side, which are a random draw."""
    Image.fromarray(np.concatenate(np.load(images)["images"][:20], axis=1)).save(picture)


def measure(given: Namespace, case: str, folder: Path) -> None:
    name, preset, epsilon = case.split(":")
    train, test = files_of(name, given.data, folder)
    out = folder / "synthetic.npz"
    flags = ["--preset", preset, "--epsilon", epsilon, "--delta", 1e-5, "--out", out]
    scores = []
    for _ in range(given.runs):
        run = harness.cli(given.build, "synth", train, *flags)
        scores.append(harness.judge(given.judge, "score_images_cnn.py", out, test)["accuracy"])
    if given.strips:
        save_strip(out, given.strips / f"{name}-{preset}-{epsilon}.png")
    cost = f"{run.seconds:.0f} s, {run.megabytes:.0f} MB"
    print(f"{case}: {statistics.mean(scores):.4f} {scores}, {cost}", flush=True)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("cases", nargs="+", help="of mnist, fashion, cifar10, pneumonia or optical")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--strips", type=Path, help="a folder for a row of each case's images")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for case in given.cases:
            measure(given, case, Path(folder))


if __name__ == "__main__":
    main()
