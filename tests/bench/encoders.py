"""Pretrained encoders: agreement, speed, and the mixture paper's pipeline.

reference: cosine between our codes and those of `transformers` or `diffusers`.
speed:     images encoded in a second, beside ONNX Runtime's Python interface on the same model.
quality:   a two-layer network trained on synthetic codes, beside real codes and `train`.
search:    the paper's recipe with its 5×5 search, paid for.
pooled:    the nearest images of a pool, with filters, scored on raw and on decoded test images.
decoded:   the images of a pretrained decoder, scored in the same two ways.

The encoder is fetched into --home, which also keeps the codes: the first run takes longest.
"""

import json
import os
import statistics
import tempfile
import time
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import harness
import numpy as np
from numpy.typing import NDArray


def cli(arguments: Namespace, *words: object) -> harness.Timed:
    """Runs the program with a new ledger, but with the encoders and the cache of --home."""
    with tempfile.TemporaryDirectory() as home:
        for name in ("encoders", "code-cache") if arguments.part != "speed" else ("encoders",):
            Path(home, name).symlink_to(arguments.home / name)
        program = arguments.build / "bin" / "understudy-cli"
        return harness.timed("env", f"UNDERSTUDY_HOME={home}", program, *words, "--json")


def manifest(arguments: Namespace) -> dict[str, Any]:
    file = arguments.home / "encoders" / arguments.encoder / "encoder.json"
    fields: dict[str, Any] = json.loads(file.read_text())
    return fields


def embed(arguments: Namespace, data: Path, out: Path, *more: object) -> harness.Timed:
    return cli(arguments, "embed", data, "--out", out, *(more or ("--encoder", arguments.encoder)))


def some_images(arguments: Namespace, count: int, file: Path) -> NDArray[np.uint8]:
    images: NDArray[np.uint8] = np.load(arguments.data / "cifar10-test.npz")["images"][:count]
    np.savez(file, images=images)
    return images


def least_cosine(ours: NDArray[np.float32], theirs: NDArray[np.float32]) -> float:
    ours, theirs = (one.reshape(len(one), -1) for one in (ours, theirs))
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return float(((ours * theirs).sum(1) / lengths).min())


def autoencoder_reference(arguments: Namespace, scratch: Path) -> None:
    import torch
    from diffusers import AutoencoderKL
    from PIL import Image

    side = manifest(arguments)["size"]
    small = some_images(arguments, arguments.images or 16, scratch / "in.npz")
    images = np.array([Image.fromarray(image).resize((side, side)) for image in small])
    np.savez(scratch / "in.npz", images=images)
    embed(arguments, scratch / "in.npz", scratch / "codes.npz")
    back = ("--encoder", arguments.encoder, "--decode")
    embed(arguments, scratch / "in.npz", scratch / "back.npz", *back)
    name = arguments.original or "stabilityai/sd-vae-ft-mse"
    model = AutoencoderKL.from_pretrained(name).requires_grad_(False)
    codes = model.encode(torch.tensor(images).permute(0, 3, 1, 2) / 127.5 - 1).latent_dist.mode()
    pixels = (model.decode(codes).sample.permute(0, 2, 3, 1) * 127.5 + 127.5).clamp(0, 255).numpy()
    cosine = least_cosine(np.load(scratch / "codes.npz")["features"], codes.numpy())
    gap = np.abs(np.load(scratch / "back.npz")["images"] - pixels).max()
    print(f"{arguments.encoder}: least cosine {cosine:.6f}; pixels within {gap:.2f} of 255")


def reference(arguments: Namespace, scratch: Path) -> None:
    from transformers import AutoImageProcessor, AutoModel

    fields = manifest(arguments)
    if "decoder" in fields:
        autoencoder_reference(arguments, scratch)
        return
    images = some_images(arguments, arguments.images or 16, scratch / "in.npz")
    embed(arguments, scratch / "in.npz", scratch / "codes.npz")
    ours = np.load(scratch / "codes.npz")["features"]
    name = arguments.original or "facebook/" + arguments.encoder.removesuffix("-168")
    whole = {"size": {"height": fields["size"], "width": fields["size"]}, "do_center_crop": False}
    processor = AutoImageProcessor.from_pretrained(name, **({} if "resize" in fields else whole))
    model = AutoModel.from_pretrained(name).requires_grad_(False)
    theirs = model(**processor(list(images), return_tensors="pt")).pooler_output.flatten(1).numpy()
    print(f"{arguments.encoder}: least cosine {least_cosine(ours, theirs):.6f}")


def speed(arguments: Namespace, scratch: Path) -> None:
    """Neither side's time includes loading. Ours includes scaling, the cache and the files."""
    import onnxruntime

    count = arguments.images or 384
    runs = []
    for size in (1, 1 + count):
        some_images(arguments, size, scratch / "in.npz")
        runs.append(embed(arguments, scratch / "in.npz", scratch / "codes.npz"))

    def show(name: str, seconds: float, cpu: float) -> None:
        print(f"{name}: {count / seconds:.1f} images a second, {1000 * cpu / count:.1f} ms of CPU")

    show("embed", runs[1].seconds - runs[0].seconds, runs[1].cpu_seconds - runs[0].cpu_seconds)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count() or 1))
    model = arguments.home / "encoders" / arguments.encoder / "model.onnx"
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    side = manifest(arguments)["size"]
    for batch in (4, 32):
        feed = {"images": np.random.default_rng(0).random((batch, 3, side, side), np.float32)}
        session.run(None, feed)
        start, cpu = time.perf_counter(), time.process_time()
        for _ in range(count // batch):
            session.run(None, feed)
        name = f"Python, ONNX Runtime {onnxruntime.__version__}, batches of {batch}"
        show(name, time.perf_counter() - start, time.process_time() - cpu)


def two_layer_accuracy(train: Path, test: Path, seed: int) -> float:
    """The image judge's network, on codes that are scaled to a mean square of 1."""
    from sklearn.neural_network import MLPClassifier

    known, unknown = np.load(train), np.load(test)
    scale = np.sqrt(np.mean(known["features"] ** 2))
    warnings.simplefilter("ignore")
    model = MLPClassifier((256,), max_iter=8, batch_size=256, alpha=1e-2, random_state=seed)
    model.fit(known["features"] / scale, known["labels"])
    return float(model.score(unknown["features"] / scale, unknown["labels"]))


def report(name: str, scores: list[float]) -> None:
    each = " ".join(f"{100 * score:.1f}" for score in scores)
    print(f"{name}: {100 * statistics.mean(scores):.1f}% ({each})", flush=True)


def score_codes(arguments: Namespace, name: str, scratch: Path, *words: object) -> None:
    scores = []
    for run in range(arguments.runs):
        cli(arguments, *words, "--out", scratch / "out.npz")
        scores.append(two_layer_accuracy(scratch / "out.npz", scratch / "test.npz", run))
    report(name, scores)


def quality(arguments: Namespace, scratch: Path) -> None:
    for name in arguments.sets:
        train, test = (arguments.data / f"{name}-{part}.npz" for part in ("train", "test"))
        embed(arguments, train, scratch / "real.npz")
        embed(arguments, test, scratch / "test.npz")
        real = (scratch / "real.npz", scratch / "test.npz")
        report(f"{name}, real", [two_layer_accuracy(*real, run) for run in range(arguments.runs)])
        for epsilon in (8, 1):
            flags = (train, "--epsilon", epsilon, "--delta", 1e-5, "--encoder", arguments.encoder)
            title = f"{name}, ε={epsilon}"
            score_codes(arguments, f"{title}, mixture", scratch, "synth", *flags)
            score_codes(arguments, f"{title}, paper", scratch, "synth", *flags, "--preset", "paper")
            runs = [cli(arguments, "train", *flags, "--test", test) for _ in range(arguments.runs)]
            report(f"{title}, train", [run.json()["accuracy"] for run in runs])


def search(arguments: Namespace, scratch: Path) -> None:
    """The paper's radii are for codes about 10 long, so they are scaled to the encoder's."""
    data = arguments.data
    embed(arguments, data / "cifar10-test.npz", scratch / "test.npz")
    length = np.linalg.norm(np.load(scratch / "test.npz")["features"], axis=1).mean()
    radii = ",".join(f"{radius * length / 10:.0f}" for radius in (2, 4, 6, 8, 10))
    grid = ("--grid", "clusters=1,2,4,8,16", "--grid", f"radius={radii}", "--preset", "paper")
    for epsilon in (8, 1):
        flags = ("--epsilon", epsilon, "--delta", 1e-5, "--encoder", arguments.encoder, *grid)
        name = f"ε={epsilon}, search over radii {radii}"
        score_codes(arguments, name, scratch, "tune", data / "cifar10-train.npz", *flags)


def score_images(
    arguments: Namespace, name: str, scratch: Path, test: Path, *words: object
) -> None:
    """Scores runs at ε=8 on the test images, and on their decoded copies in back.npz."""
    out = scratch / "out.npz"
    scores: dict[Path, list[float]] = {test: [], scratch / "back.npz": []}
    for _ in range(arguments.runs):
        cli(arguments, "synth", *words, "--out", out, "--epsilon", 8, "--delta", 1e-5)
        for file, found in scores.items():
            found += [harness.judge(arguments.judge, "score_images.py", out, file)["accuracy"]]
    for side, found in zip(("raw", "decoded"), scores.values(), strict=True):
        report(f"{name} on {side} test images", found)


def pooled(arguments: Namespace, scratch: Path) -> None:
    """Half of the CIFAR-10 training images play the private set, and the others the public pool."""
    whole, test = np.load(arguments.data / "cifar10-train.npz"), arguments.data / "cifar10-test.npz"
    private, pool = scratch / "private.npz", scratch / "pool.npz"
    np.savez(private, images=whole["images"][::2], labels=whole["labels"][::2])
    np.savez(pool, images=whole["images"][1::2])
    print("real:", harness.judge(arguments.judge, "score_images.py", private, test))
    embed(arguments, test, scratch / "back.npz", "--encoder", arguments.encoder, "--pool", pool)
    flags = ("--encoder", arguments.encoder, "--set", f"pool={pool}")
    for option in ("quality=none", "quality=both", "image-vote-threshold=6"):
        score_images(arguments, option, scratch, test, private, *flags, "--set", option)
    embed(arguments, test, scratch / "back.npz", "--encoder", "dct", "--decode")
    score_images(arguments, "dct", scratch, test, private, "--encoder", "dct")


def decoded(arguments: Namespace, scratch: Path) -> None:
    """Every network learns from as many images, since decoding more would take long."""
    train, test = (arguments.data / f"pneumonia-{part}.npz" for part in ("train", "test"))
    rows, whole = arguments.images or 1200, np.load(train)
    chosen = np.random.default_rng(0).permutation(len(whole["labels"]))[:rows]
    np.savez(scratch / "real.npz", images=whole["images"][chosen], labels=whole["labels"][chosen])
    print("real:", harness.judge(arguments.judge, "score_images.py", scratch / "real.npz", test))
    for encoder in ("dct", arguments.encoder):
        embed(arguments, test, scratch / "back.npz", "--encoder", encoder, "--decode")
        score_images(arguments, encoder, scratch, test, train, "--encoder", encoder, "--rows", rows)


def main() -> None:
    parts = {f.__name__: f for f in (reference, speed, quality, search, pooled, decoded)}
    parser = harness.parser(__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--home", type=Path, default=harness.BUILD / "bench" / "home")
    parser.add_argument("--encoder", help="by default dinov2-small-168, or sd-vae-64 for decoded")
    parser.add_argument("--original", help="the encoder's name for `transformers`")
    parser.add_argument("--sets", nargs="+", default=["cifar10", "pneumonia"])
    parser.add_argument("--images", type=int, help="how many for reference, speed and decoded")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if not arguments.data or (arguments.part in ("pooled", "decoded") and not arguments.judge):
        parser.error("it needs --data, and for `pooled` and `decoded` also --judge")
    if not arguments.encoder:
        arguments.encoder = "sd-vae-64" if arguments.part == "decoded" else "dinov2-small-168"
    arguments.home = arguments.home.resolve()
    for name in ("encoders", "code-cache"):
        (arguments.home / name).mkdir(parents=True, exist_ok=True)
    listed = cli(arguments, "encoders").json()["encoders"]
    if not any(one["name"] == arguments.encoder and one["ready"] for one in listed):
        cli(arguments, "encoders", "--fetch", arguments.encoder)
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](arguments, Path(scratch))


if __name__ == "__main__":
    main()
