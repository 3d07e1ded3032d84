"""Times default runs against runs on one thread, while another program holds a core.

With --against, it also times an idle machine against that other build.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import harness


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--against", type=Path, help="another build folder")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    data = arguments.data
    adult = [data / "adult-train.csv", "--schema", data / "adult.schema.json"]
    jobs = {
        "aim on Adult": (adult, "out.csv"),
        "diffusion on Adult": ([*adult, "--method", "diffusion"], "out.csv"),
        "evolution on Adult": ([*adult, "--method", "evolution"], "out.csv"),
        "mixture on MNIST": ([data / "mnist" / "train-images-idx3-ubyte.gz"], "out.npz"),
    }

    def seconds(job: str, build: Path, threads: str = "") -> float:
        words, name = jobs[job]
        os.environ.pop("OMP_NUM_THREADS", None)
        if threads:
            os.environ["OMP_NUM_THREADS"] = threads
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--practice", "--seed", 1, "--epsilon", 1, "--out", Path(folder, name)]
            return harness.cli(build, "synth", *words, *flags).seconds

    def ratio(job: str, other: Path, threads: str = "") -> float:
        return statistics.median(
            seconds(job, arguments.build) / seconds(job, other, threads)
            for _ in range(arguments.repeats)
        )

    for job in jobs:
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
            try:
                print(f"{job}, busy, against one thread: {ratio(job, arguments.build, '1'):.2f}")
            finally:
                rival.kill()
        if arguments.against:
            print(f"{job}, idle, against the other build: {ratio(job, arguments.against):.2f}")


if __name__ == "__main__":
    main()
