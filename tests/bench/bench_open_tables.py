"""Synthesizes every table in the data folder with no schema, and scores the results."""

import csv
import gzip
import re
import runpy
import statistics
import tempfile
from pathlib import Path

import harness

DISCOVERY = {"Number of records", "Types and formats", "Bounds", "Categories"}
IDENTIFIERS = {"ID", "encounter_id", "patient_nbr"}
PERSON = ("--person", "patient_nbr", "--max-rows-per-person", "3")
CASES: list[tuple[str, float, tuple[str, ...]]] = [
    ("adult-train.csv", 1, ()),
    ("adult-train.csv", 3, ()),
    ("acs-national2019.csv", 3, ()),
    ("birdstrikes.csv", 3, ()),
    ("credit-default.csv", 3, ()),
    ("earthquakes.csv", 3, ()),
    ("nhanes.csv", 3, ()),
    ("diabetes-130.csv.gz", 3, ()),
    ("diabetes-130.csv.gz", 3, PERSON),
]


def read_lines(path: Path) -> list[str]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return content.decode().splitlines()


def comparable(source: Path, target: Path) -> Path:
    """A copy without ids, which are fresh on purpose, and with dates cut to their years.

    The scorer takes a date for a category, and would count another day as a miss.
    """
    rows = list(csv.reader(read_lines(source)))
    kept = [index for index, name in enumerate(rows[0]) if name not in IDENTIFIERS]
    dates = {index for index, name in enumerate(rows[0]) if name.endswith("Date")}
    with target.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0][index] for index in kept)
        for row in rows[1:]:
            writer.writerow(year(row[i]) if i in dates else row[i] for i in kept)
    return target


def year(date: str) -> str:
    found = re.search(r"\d{4}", date)
    return found.group() if found else ""


def two_way_error(judge: Path, real: Path, synthetic: Path) -> float:
    """Calls the scorer's own functions, as its 3-way error takes minutes on wide tables."""
    scorer = runpy.run_path(str(judge / "score_table.py"))
    return float(scorer["marginal_error"](scorer["read"](real), scorer["read"](synthetic), 2))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="run the tables whose names contain this")
    arguments = parser.parse_args()
    print("| Table | ε | Discovery's share | 2-way error |\n|---|---|---|---|")
    for name, epsilon, flags in CASES:
        if arguments.only not in name:
            continue
        shares, errors = [], []
        with tempfile.TemporaryDirectory() as folder:
            data, out = arguments.data / name, Path(folder, "out.csv")
            real = comparable(data, Path(folder, "real.csv"))
            for _ in range(arguments.runs):
                run = harness.cli(
                    arguments.build, "synth", data, "--epsilon", epsilon, "--out", out, *flags
                )
                steps = run.json()["steps"]
                shares.append(sum(step["share"] for step in steps if step["name"] in DISCOVERY))
                errors.append(two_way_error(arguments.judge, real, comparable(out, out)))
        title = " ".join((name, *flags))
        share, error = statistics.mean(shares), statistics.mean(errors)
        print(f"| {title} | {epsilon} | {share:.0%} | {error:.3f} |", flush=True)


if __name__ == "__main__":
    main()
