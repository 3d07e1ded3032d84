"""Times `aim` from file to file on ten million different rows that are drawn from a model of Adult.

Ratios are against the time that another build, such as the last release, takes for CSV.
"""

import tempfile
from pathlib import Path

import harness


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--against", type=Path, help="another build")
    parser.add_argument("--huge", action="store_true", help="also 100 million rows of Parquet")
    given = parser.parse_args()
    options = ["--schema", given.data / "adult.schema.json", "--epsilon", 1]
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "adult.usmodel")
        adult = given.data / "adult-train.csv"
        harness.cli(given.build, "synth", adult, *options, "--method", "mst", "--model", model)

        def run(build: Path, rows: int, extension: str) -> harness.Timed:
            data, out = Path(folder, f"{rows}.{extension}"), Path(folder, f"out.{extension}")
            if not data.exists():
                harness.cli(given.build, "sample", model, "--rows", rows, "--out", data)
            done = harness.cli(build, "synth", data, *options, "--out", out)
            print(
                f"{build}, {data.name}: {done.seconds:.1f} s, {done.megabytes:.0f} MB", flush=True
            )
            return done

        seconds = {kind: run(given.build, 10**7, kind).seconds for kind in ("csv", "parquet")}
        if given.against:
            theirs = run(given.against, 10**7, "csv").seconds
            for kind, ours in seconds.items():
                print(f"{kind}: {theirs / ours:.1f} times as fast")
        if given.huge:
            run(given.build, 10**8, "parquet")


if __name__ == "__main__":
    main()
