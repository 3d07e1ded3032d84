#!/usr/bin/env python3
"""Turns a pretrained image model into a folder for `understudy-cli encoders --add`.

MODEL is a name on huggingface.co, or a local folder. It may be CLIP, another vision model of
`transformers` with a pooled output (DINOv2, ResNet, ...), or with --autoencoder a TAESD or KL
autoencoder of `diffusers`, which also gets a decoder.
Needs torch, onnx, onnxruntime and that library.
"""

import argparse
import hashlib
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnxruntime
import torch

LEAST_COSINE = 0.999
PIL_BILINEAR = 2


class Part(torch.nn.Module):
    """One function of a model, as a module of its own."""

    def __init__(self, model: torch.nn.Module, function: Callable[[Any], Any]) -> None:
        super().__init__()
        self.model = model.float()
        self.function = function
        self.eval()

    def forward(self, values: torch.Tensor) -> Any:
        return self.function(values)


def export(part: Part, example: torch.Tensor, file: Path) -> dict[str, Any]:
    """Writes and checks one network, and returns its fields for the manifest."""
    torch.onnx.export(part, (example,), file, input_names=["input"], opset_version=17, dynamo=False)
    trial = torch.rand_like(example)
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    ours = torch.tensor(session.run(None, {"input": trial.numpy()})[0])
    cosine = float(torch.cosine_similarity(ours.flatten(), part(trial).flatten(), dim=0))
    print(f"{file.name}: cosine with the original {cosine:.6f}")
    if not cosine >= LEAST_COSINE:
        sys.exit("The ONNX model does not agree with the original, so nothing was written.")
    return {"model": file.name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}


def preprocessing(name: str, size: int | None) -> dict[str, Any]:
    """The model's own scaling and cropping, or with `size` the whole image at that size."""
    from transformers import AutoImageProcessor

    settings = json.loads(AutoImageProcessor.from_pretrained(name).to_json_string())
    fields: dict[str, Any] = {
        "filter": "bilinear" if settings.get("resample") == PIL_BILINEAR else "bicubic"
    }
    if settings.get("do_normalize", True):
        fields |= {"mean": settings["image_mean"], "std": settings["image_std"]}
    scaled = settings["size"]
    if size:
        return fields | {"size": [size, size]}
    if "shortest_edge" not in scaled:
        return fields | {"size": [scaled["height"], scaled["width"]]}
    edge = scaled["shortest_edge"]
    if settings.get("crop_pct"):
        return fields | {"size": [edge, edge], "resize": int(edge / settings["crop_pct"])}
    crop = settings.get("crop_size") or {"height": edge, "width": edge}
    return fields | {"size": [crop["height"], crop["width"]], "resize": edge}


def vision_model(name: str, size: int | None, folder: Path) -> dict[str, Any]:
    from transformers import AutoConfig, AutoModel, CLIPModel

    if AutoConfig.from_pretrained(name).model_type == "clip":
        clip = CLIPModel.from_pretrained(name, attn_implementation="eager")
        part = Part(clip, lambda x: clip.visual_projection(clip.vision_model(x).pooler_output))
    else:
        model = AutoModel.from_pretrained(name, attn_implementation="eager")
        part = Part(model, lambda x: model(x).pooler_output.flatten(1))
    fields = preprocessing(name, size)
    return fields | export(part, torch.rand(1, 3, *fields["size"]), folder / "model.onnx")


def autoencoder(name: str, size: int | None, folder: Path) -> dict[str, Any]:
    from diffusers import AutoencoderKL, AutoencoderTiny

    if AutoencoderKL.load_config(name)["_class_name"] == "AutoencoderTiny":
        model = AutoencoderTiny.from_pretrained(name)
        encoder = Part(model, lambda x: model.encode(x).latents)
    else:
        model = AutoencoderKL.from_pretrained(name)
        encoder = Part(model, lambda x: model.encode(x).latent_dist.mode())
    size = size or 128
    image = torch.rand(1, 3, size, size)
    decoder = Part(model, lambda z: model.decode(z).sample)
    return export(encoder, image, folder / "model.onnx") | {
        "size": size,
        "mean": 0.5,
        "std": 0.5,
        "decoder": export(decoder, encoder(image), folder / "decoder.onnx"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("folder", type=Path, help="a new folder, whose name becomes the encoder's")
    parser.add_argument("--size", type=int, help="the input's side; by default the model's own")
    parser.add_argument("--autoencoder", action="store_true")
    arguments = parser.parse_args()
    if arguments.folder.exists():
        parser.error(f"{arguments.folder} exists already")
    convert = autoencoder if arguments.autoencoder else vision_model
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        manifest = {"format": 1, "description": f"Converted from {arguments.model}."}
        manifest |= convert(arguments.model, arguments.size, Path(scratch))
        Path(scratch, "encoder.json").write_text(json.dumps(manifest, indent=2) + "\n")
        shutil.copytree(scratch, arguments.folder)
    print(f"Now run: understudy-cli encoders --add {arguments.folder}")


if __name__ == "__main__":
    main()
