"""Private training: its speed against Opacus, its defaults, and a study of the three noises.

  speed     private MLP steps beside Opacus's modes, and the mixing solver
  cnn       the same for a small convolutional network
  long      banded against curvature noise on a long run of a CNN, pretrained on like images
  defaults  accuracy with default options, as the mean of three runs
  study     the three noises at equal ε and equal tuning effort, five runs each

It needs the target bench_training. `speed` and `cnn` need torch and opacus.
"""

import statistics
import tempfile
import time
import warnings
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import FASHION, TEST, TRAIN, cli, parser, timed
from mixture import read_fashion

NOISES = ("independent", "banded", "curvature")
T_OF_FIVE = 2.776  # Student's t for a 95% interval from five runs.


def bench(args: Namespace, *words: object) -> dict[str, float]:
    output = timed(args.build / "bench" / "bench_training", *words).output
    return {line.split()[0]: float(line.split()[1]) for line in output.splitlines()}


def torch_network(widths: list[int]) -> tuple[Any, tuple[int, ...]]:
    """The network and the shape of an input. With no widths, it is bench_training's CNN."""
    from torch import nn

    layers: list[nn.Module] = []
    if not widths:
        layers += [
            nn.Conv2d(1, 16, 4, 2),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, 2),
            nn.ReLU(),
            nn.Flatten(),
        ]
    dense = widths or [32 * 6 * 6, 32, 10]
    for inputs, outputs in zip(dense, dense[1:], strict=False):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1]), (widths[0],) if widths else (1, 28, 28)


def opacus_step(widths: list[int], batch: int, mode: str) -> Callable[[], None]:
    """One private step. It samples by indexing a tensor, which is faster than Opacus's loader."""
    import torch
    from opacus import PrivacyEngine

    network, shape = torch_network(widths)
    rows, labels = torch.randn(20_000, *shape), torch.zeros(20_000, dtype=torch.long)
    criterion = torch.nn.CrossEntropyLoss()
    made = PrivacyEngine().make_private(
        module=network,
        optimizer=torch.optim.Adam(network.parameters(), fused=True),
        criterion=criterion,
        data_loader=torch.utils.data.DataLoader(
            torch.utils.data.TensorDataset(rows, labels), batch_size=batch
        ),
        noise_multiplier=1.0,
        max_grad_norm=1.0,
        poisson_sampling=False,
        grad_sample_mode=mode,
    )
    model, optimiser = made[:2]
    loss = made[2] if mode == "ghost" else criterion

    def step() -> None:
        optimiser.zero_grad()
        taken = (torch.rand(len(rows)) < batch / len(rows)).nonzero().flatten()
        loss(model(rows.index_select(0, taken)), labels[taken]).backward()
        optimiser.step()

    return step


def seconds_per_step(step: Callable[[], None], budget: float = 1.5) -> float:
    """The median, after two steps to warm up."""
    step()
    step()
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def speed(args: Namespace) -> None:
    warnings.simplefilter("ignore")
    for widths, batch, count, modes in (
        ([784, 256, 10], 256, 500, ("ghost", "hooks", "ew")),
        ([1024, 64, 10], 2048, 200, ("ghost", "hooks", "ew")),
        ([128, 64, 64, 2], 1024, 1000, ("ghost", "hooks", "ew")),
        # The other modes would form 2 GB of gradients for each step.
        ([64, 1024, 1024, 1024, 64], 256, 50, ("ghost",)),
    ):
        name = ",".join(map(str, widths))
        ours = bench(args, "steps", name, batch, 1, count)
        peers = {mode: seconds_per_step(opacus_step(widths, batch, mode)) for mode in modes}
        fastest = min(peers, key=peers.__getitem__)
        weights = [a * b for a, b in zip(widths, widths[1:], strict=False)]
        operations = batch * (6 * sum(weights) - 2 * weights[0])
        peak = 2 * 1024**3 / ours["product-1024"]
        print(
            f"{name} at batch {batch}: {1000 * ours['step']:.2f} ms a step, "
            f"{operations / ours['step'] / peak:.0%} of the matrix product's speed; "
            f"Opacus ({fastest}) {1000 * peers[fastest]:.2f} ms; "
            f"ratio {peers[fastest] / ours['step']:.1f}",
            flush=True,
        )
    solved = bench(args, "solve", 2000, 32)
    print(
        f"T=2000, b=32: banded {solved['banded']:.1f} s, curvature {solved['curvature']:.1f} s, "
        f"constant bands {solved['toeplitz']:.2f} s with "
        f"{solved['toeplitz-loss'] / solved['banded-loss'] - 1:.1%} more loss"
    )


def cnn_speed(args: Namespace) -> None:
    warnings.simplefilter("ignore")
    for batch in (256, 1024):
        ours = bench(args, "steps", "cnn", batch, 1, 200)["step"]
        peers = {m: seconds_per_step(opacus_step([], batch, m)) for m in ("ghost", "hooks", "ew")}
        fastest = min(peers, key=peers.__getitem__)
        print(
            f"CNN at batch {batch}: {1000 * ours:.2f} ms a step; Opacus ({fastest}) "
            f"{1000 * peers[fastest]:.2f} ms; ratio {peers[fastest] / ours:.1f}",
            flush=True,
        )


@dataclass(frozen=True)
class Task:
    name: str
    train: Path
    test: Path
    public: Path | None = None
    flags: tuple[object, ...] = ()

    def run(self, args: Namespace, epsilon: float, seed: int, **options: object) -> dict[str, Any]:
        words = [self.train, "--test", self.test, "--epsilon", epsilon, "--delta", 1e-5]
        words += [*self.flags, "--practice", "--seed", seed]
        words += ["--public", self.public] if self.public else []
        for option, value in options.items():
            words += ["--set", f"{option.replace('_', '-')}={value}"]
        return cli(args.build, "train", *words, "--force").json()


def fashion(args: Namespace) -> Task:
    return Task(
        "Fashion-MNIST",
        FASHION / TRAIN,
        FASHION / TEST,
        args.data / "mnist" / TEST,
    )


def cifar(args: Namespace, folder: Path) -> Task:
    """A random tenth of the training images is public, without its labels."""
    whole = np.load(args.data / "cifar10-train.npz")
    images, labels = whole["images"], whole["labels"]
    public, private = np.split(np.random.default_rng(0).permutation(len(images)), [2000])
    np.savez(folder / "private.npz", images=images[private], labels=labels[private])
    np.savez(folder / "public.npz", images=images[public])
    test = np.load(args.data / "cifar10-test.npz")
    np.savez(folder / "test.npz", images=test["images"], labels=test["labels"])
    return Task("CIFAR-10", folder / "private.npz", folder / "test.npz", folder / "public.npz")


def encoded(args: Namespace, task: Task, folder: Path) -> Task:
    """The task on its scattering features, which are computed once for all runs."""
    paths = [folder / f"{task.name}-{part}.npz" for part in ("train", "test", "public")]
    for images, codes in zip((task.train, task.test, task.public), paths, strict=True):
        bench(args, "encode", images, codes)
    return Task(task.name, paths[0], paths[1], paths[2])


def defaults(args: Namespace, folder: Path) -> None:
    adult = Task(
        "Adult",
        args.data / "adult-train.csv",
        args.data / "adult-test.csv",
        flags=("--schema", args.data / "adult.schema.json", "--label", "income"),
    )
    cases: list[tuple[Task, dict[str, object]]] = [(fashion(args), {"noise": n}) for n in NOISES]
    cases += [(cifar(args, folder), {}), (adult, {}), (adult, {"network": "mlp"})]
    for task, options in cases:
        runs = [task.run(args, 1, seed, **options) for seed in range(3)]
        accuracy, auc = (statistics.mean(run[key] for run in runs) for key in ("accuracy", "auc"))
        print(f"{task.name} {options}: accuracy {accuracy:.4f}, AUC {auc:.4f}", flush=True)


def tune(run: Callable[..., dict[str, Any]], centre: float) -> float:
    """Four runs: three rates, then one beyond the best if it is at an end, or else beside it."""

    def score(rate: float) -> float:
        return float(run(100, learning_rate=rate)["accuracy_last_step"])

    scores = {rate: score(rate) for rate in (centre / 2, centre, centre * 2)}
    best, second, _ = sorted(scores, key=lambda rate: -scores[rate])
    last = (best * second) ** 0.5 if best == centre else best * best / centre
    scores[last] = score(last)
    return max(scores, key=lambda rate: scores[rate])


def interval(values: list[float], sign: str = "") -> str:
    error = T_OF_FIVE * statistics.stdev(values) / len(values) ** 0.5
    return f"{100 * statistics.mean(values):{sign}.1f} ± {100 * error:.1f}"


def compare(args: Namespace, task: Task, network: str, epsilon: float, centre: float) -> None:
    runs: dict[str, list[dict[str, Any]]] = {}
    for noise in NOISES:
        run = partial(task.run, args, epsilon, network=network, noise=noise, steps=400, batch=160)
        rate = tune(run, centre)
        runs[noise] = [run(seed, learning_rate=rate) for seed in range(5)]
    lines = [f"{task.name}, {network}, ε={epsilon}"]
    for noise in NOISES:
        used = runs[noise][0]["training"]
        lines.append(
            f"  {noise}: rate {used['learning_rate']:.3g}, {used['bands']} bands, "
            f"multiplier {used['noise_multiplier']:.3g}"
        )
    for key in ("accuracy_last_step", "accuracy"):
        scores = {noise: [run[key] for run in runs[noise]] for noise in NOISES}
        # Runs with one seed share their pretraining, so differences are paired.
        gains = [
            interval([a - b for a, b in zip(scores["curvature"], scores[other], strict=True)], "+")
            for other in NOISES[:2]
        ]
        cells = [interval(scores[noise]) for noise in NOISES]
        lines.append(f"  {key}: {' | '.join(cells)}; curvature's gain {' | '.join(gains)}")
    print("\n".join(lines), flush=True)


def study(args: Namespace, folder: Path) -> None:
    cells: list[tuple[Task, str, float, float]] = []
    for task, rates in ((fashion(args), (3, 8, 0.4, 0.8)), (cifar(args, folder), (1, 3, 0.2, 0.4))):
        codes = encoded(args, task, folder)
        cells += [(codes, "linear", 1, rates[0]), (codes, "linear", 8, rates[1])]
        cells += [(task, "cnn", 1, rates[2]), (task, "cnn", 8, rates[3])]
    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(lambda cell: compare(args, *cell), cells))


def long_runs(args: Namespace, folder: Path) -> None:
    """Of the training images, 6,000 are public, 6,000 are tested on and the rest are private."""
    images, labels = read_fashion()
    parts = np.split(np.random.default_rng(0).permutation(len(images)), [6000, 12_000])
    public, test, private = (folder / f"{name}.npz" for name in ("public", "test", "private"))
    for path, rows in zip((public, test, private), parts, strict=True):
        np.savez(path, images=images[rows], labels=labels[rows])
    task = Task("Fashion-MNIST", private, test, public)
    for rate in args.rates:
        for noise in NOISES[1:]:
            options = {"network": "cnn", "noise": noise, "steps": 2000, "batch": 128}
            runs = [
                task.run(args, 2, seed, learning_rate=rate, toeplitz="true", **options)
                for seed in range(3)
            ]
            means = (
                statistics.mean(r[key] for r in runs) for key in ("accuracy", "accuracy_last_step")
            )
            print("rate {}, {}: {:.4f}, last step {:.4f}".format(rate, noise, *means), flush=True)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=("speed", "cnn", "defaults", "study", "long"))
    arguments.add_argument(
        "--rates", type=float, nargs="+", default=[0.3, 0.8, 1.6], help="for long"
    )
    arguments.add_argument("--jobs", type=int, default=1, help="cells of the study to run at once")
    args = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.part in ("speed", "cnn"):
            (speed if args.part == "speed" else cnn_speed)(args)
        else:
            {"defaults": defaults, "study": study, "long": long_runs}[args.part](args, Path(folder))


if __name__ == "__main__":
    main()
