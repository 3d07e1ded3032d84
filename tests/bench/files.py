"""Times the CSV reader against pandas' C reader, and checks it on csv-spectrum.

Each figure is the best of three alternating runs, and counts the reading alone.
"""

import json
import sys
import tempfile
from pathlib import Path

import harness

PANDAS = """
import json, sys, time, pandas
start = time.perf_counter()
rows = len(pandas.read_csv(sys.argv[1], engine="c"))
print(json.dumps({"seconds": time.perf_counter() - start, "rows": rows}))
"""


def check_spectrum(reader: Path, folder: Path) -> None:
    cases = sorted((folder / "csvs").glob("*.csv"))
    for case in cases:
        expected = json.loads((folder / "json" / f"{case.stem}.json").read_text())
        read = harness.timed(reader, "--cells", case).json()
        cells = [cell for row in expected for cell in row.values()]
        if read["columns"] != list(expected[0]) or read["cells"] != cells:
            sys.exit(f"{case} was misread as {read}")
    print(f"csv-spectrum: all {len(cases)} cases pass")


def repeat_rows(source: Path, rows: int, target: Path) -> Path:
    header, *lines = source.read_bytes().splitlines(keepends=True)
    with target.open("wb") as file:
        file.write(header)
        for done in range(0, rows, len(lines)):
            file.writelines(lines[: rows - done])
    return target


def write_distinct_reals(rows: int, target: Path) -> Path:
    """The hardest case for a reader that stores each distinct text once."""
    with target.open("w") as file:
        file.write("a,b,c,d,e\n")
        for row in range(rows):
            cells = (f"{(5 * row + column) * 0.6180339887 % 1000:.6f}" for column in range(5))
            file.write(",".join(cells) + "\n")
    return target


def compare(reader: Path, table: Path, repeats: int) -> None:
    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(harness.timed(reader, table))
        theirs.append(harness.timed(sys.executable, "-c", PANDAS, table))
    if ours[0].json()["rows"] != theirs[0].json()["rows"]:
        sys.exit(f"{table} gave another number of rows than in pandas")
    seconds, peer = (min(run.json()["seconds"] for run in runs) for runs in (ours, theirs))
    print(
        f"{table.name:24} {seconds:7.3f} s {ours[0].megabytes:5.0f} MB   "
        f"pandas {peer:7.3f} s {theirs[0].megabytes:5.0f} MB   {peer / seconds:.1f} times as fast"
    )


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--large", action="store_true", help="also read ten million rows, once")
    arguments = parser.parse_args()
    reader, data = arguments.build / "bench" / "bench_read", arguments.data
    check_spectrum(reader, data / "csv-spectrum")
    for name in ("adult-train.csv", "credit-default.csv", "nhanes.csv", "diabetes-130.csv.gz"):
        compare(reader, data / name, 3)
    with tempfile.TemporaryDirectory() as folder:
        compare(reader, write_distinct_reals(500_000, Path(folder, "distinct-reals.csv")), 3)
        if arguments.large:
            large = repeat_rows(data / "adult-train.csv", 10**7, Path(folder, "adult-10M.csv"))
            compare(reader, large, 1)


if __name__ == "__main__":
    main()
