"""Compares seeded practice runs of two builds, byte for byte.

A change that should keep behaviour must leave every row at "same". The last bits depend on the
processor, so the outputs are not stored: build the earlier commit in another folder, and give that
build as --against.
"""

import json
import tempfile
from pathlib import Path

import harness

CLINIC = ["practice:clinic", "--epsilon", "2"]
DIGITS = ["practice:digits", "--epsilon", "4"]
RUNS = {
    "aim": ["synth", *CLINIC],
    "mst": ["synth", *CLINIC, "--method", "mst"],
    "mixture, table": ["synth", *CLINIC, "--method", "mixture"],
    "mixture, images": ["synth", *DIGITS],
    "mixture, vectors": ["synth", "practice:clusters", "--epsilon", "2", "--method", "mixture"],
    "evolution": ["synth", *CLINIC, "--method", "evolution"],
    "mixing": ["synth", *CLINIC, "--method", "mixing"],
    "mixing, images at 3 sites": ["synth", *DIGITS, "--method", "mixing", "--sites", "3"],
    "diffusion at 2 sites": ["synth", *CLINIC, "--method", "diffusion", "--sites", "2"],
    "a test share": ["synth", *CLINIC, "--test-share", "0.2"],
    "tune": ["tune", *CLINIC, "--method", "mixture", "--grid", "clusters=1,2"],
    "train": ["train", *CLINIC],
}


def result(build: Path, words: list[str]) -> tuple[str, bytes]:
    """The JSON that a run prints, without its file names, and the data that it writes."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.npz" if DIGITS[0] in words else "out.csv")
        target = [] if words[0] == "train" else ["--out", out]
        answer = harness.cli(build, *words, "--seed", 1, *target).json()
        del answer["files"]
        return json.dumps(answer, sort_keys=True), out.read_bytes() if target else b""


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--against", type=Path, required=True, help="the other build folder")
    arguments = parser.parse_args()
    print("| Run | JSON | Data |\n|---|---|---|")
    for name, words in RUNS.items():
        pairs = zip(result(arguments.build, words), result(arguments.against, words), strict=True)
        print(f"| {name} |", " | ".join("same" if a == b else "DIFFERS" for a, b in pairs), "|")


if __name__ == "__main__":
    main()
