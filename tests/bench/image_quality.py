"""NIQE and PIQE beside `pyiqa` and `pypiqe`, on scikit-image's photographs, whole and distorted.

Both NIQEs get a reference from the same images. `pyiqa` follows the code of NIQE's authors.
"""

import subprocess
import tempfile
from pathlib import Path

import harness
import numpy as np
import torch
from numpy.typing import NDArray
from pyiqa.archs import niqe_arch
from pypiqe import piqe
from scipy import ndimage, stats
from skimage import color, data, transform

SIDE, PATCH = 384, 96


def as_bytes(images: list[NDArray[np.float64]]) -> NDArray[np.uint8]:
    return np.array([np.clip(255 * image / image.max(), 0, 255).round() for image in images], "u1")


def photographs() -> list[NDArray[np.float64]]:
    coloured = [color.rgb2gray(f()) for f in (data.astronaut, data.chelsea, data.coffee)]
    grey = [f() / 255 for f in (data.camera, data.brick, data.grass, data.gravel, data.coins)]
    return [transform.resize(image, (SIDE, SIDE)) for image in coloured + grey]


def sharp_patches(pixels: NDArray[np.uint8]) -> torch.Tensor:
    """The peer's statistics of the patches that are at least 3/4 as sharp as the sharpest."""
    image = torch.tensor(pixels).double()[None, None]
    scales = [
        niqe_arch.blockproc(
            niqe_arch.normalize_img_with_gauss(scaled, padding="replicate"),
            [side, side],
            fun=niqe_arch.compute_feature,
        )
        for scaled, side in ((image, PATCH), (niqe_arch.imresize(image, scale=0.5), PATCH // 2))
    ]
    values = pixels.astype(float)
    mean, squares = (
        ndimage.gaussian_filter(v, 7 / 6, mode="nearest", radius=3) for v in (values, values**2)
    )
    contrast = np.sqrt(np.abs(squares - mean**2)).reshape(SIDE // PATCH, PATCH, -1, PATCH)
    sharpness = contrast.sum((1, 3)).T.ravel()
    return torch.cat(scales, -1)[0, sharpness >= 0.75 * sharpness.max()]


def main() -> None:
    arguments = harness.parser(__doc__).parse_args()
    whole, random = photographs(), np.random.default_rng(0)
    good = as_bytes([np.rot90(image, turns) for image in whole for turns in (1, 2, 3)])
    blurred = [ndimage.gaussian_filter(image, 1.5) for image in whole]
    scored = as_bytes(whole + blurred + [random.normal(image, 0.04) for image in whole])
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, "good.npz"), Path(scratch, "scored.npz")]
        for file, images in zip(files, (good, scored), strict=True):
            np.savez(file, images=images)
        text = subprocess.check_output([arguments.build / "bench" / "bench_image_quality", *files])
    ours = np.array(text.split(), float).reshape(-1, 2)
    patches = torch.cat([sharp_patches(image) for image in good])
    batch = torch.tensor(scored).double()[:, None]
    peers = {
        "NIQE": niqe_arch.niqe(batch, patches.mean(0)[None], patches.T.cov()[None]).numpy(),
        "PIQE": np.array([piqe(image)[0] for image in scored]),
    }
    for mine, (name, theirs) in zip(ours.T, peers.items(), strict=True):
        gaps = 100 * np.abs(mine / theirs - 1)
        print(
            f"{name} on {len(scored)} images: {np.median(gaps):.1f}% from the peer at the median,"
            f" {gaps.max():.1f}% at most; rank correlation {stats.spearmanr(mine, theirs)[0]:.3f}"
        )


if __name__ == "__main__":
    main()
