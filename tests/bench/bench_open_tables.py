"""Synthesizes every table in the data folder with no schema, and counts what goes wrong.

A group is a value that 1% of the records hold, in a column of texts or of at most 30 numbers. It is
lost when the output has under a tenth of its share. A cell is invalid when such a column has no
such real value, "(other)" aside.
"""

import re
import runpy
import statistics
import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import harness
import pandas as pd

FEW_NUMBERS = 30
IDENTIFIERS = ["ID", "id", "encounter_id", "patient_nbr", "idcode", "sampl", "rownames"]
# The defaults were chosen on the first tables, and only tried on the others.
CHOSEN_ON = ["adult-train.csv", "acs-ma2019.csv", "acs-national2019.csv", "diabetes-130.csv.gz"]
PERSON = {"diabetes-130.csv.gz": "patient_nbr", "nlswork.csv": "idcode"}


def comparable(path: Path) -> pd.DataFrame:
    """Without ids, which are fresh on purpose, and with dates cut to their years.

    The scorer takes a date for a category, and would count another day as a miss.
    """
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    table = table.drop(columns=IDENTIFIERS, errors="ignore")
    for name in table:
        if table[name].head(50).str.contains(r"\d[-/]\d+[-/]\d").any():
            table[name] = table[name].str.extract(r"(\d{4})")[0].fillna("")
    return table


def by_value(column: pd.Series) -> pd.Series:
    return column.map({text: re.sub(r"\.0+$", "", text) for text in column.unique()})


def faults(real: pd.DataFrame, made: pd.DataFrame) -> tuple[list[tuple[str, str]], int, float]:
    """The lost groups, the number of all groups, and the share of invalid cells."""
    lost, groups, invalid = [], 0, []
    for name in real:
        shares = by_value(real[name]).value_counts(normalize=True)
        numbers = pd.to_numeric(shares.index.to_series(), errors="coerce").notna()
        if numbers.sum() > FEW_NUMBERS and numbers.mean() > 0.95:
            continue
        cells = by_value(made[name])
        found = cells.value_counts(normalize=True)
        common = shares[(shares >= 0.01) & (shares.index != "")]
        groups += len(common)
        lost += [(name, str(v)) for v, share in common.items() if found.get(v, 0) < share / 10]
        invalid.append((~cells.isin([*shares.index, "(other)", ""])).mean())
    return lost, groups, statistics.mean(invalid or [0])


def row(given: Namespace, data: Path, epsilon: int, error: Callable[..., float]) -> str:
    flags: list[object] = ["synth", data, "--epsilon", epsilon, *given.flags.split()]
    flags += ["--person", PERSON[data.name]] if data.name in PERSON else ["--unit", "record"]
    real, named = comparable(data), set()
    if "--force" in flags:
        losses = harness.cli(given.build, *flags, "--dry-run").json()["losses"]
        named = {(loss["column"], value) for loss in losses for value in loss["values"]}
    runs, failed = [], 0
    for _ in range(given.runs):
        with tempfile.TemporaryDirectory() as folder:
            try:
                harness.cli(given.build, *flags, "--out", Path(folder, "out.csv"))
            except RuntimeError:
                failed += 1
                continue
            made = comparable(Path(folder, "out.csv"))
        lost, groups, invalid = faults(real, made)
        runs.append(
            [error(real, made, 2), len(lost), groups, len(named.intersection(lost)), invalid]
        )
    if not runs:
        return f"| {data.name} | {epsilon} | | | | | {failed} |"
    two_way, lost_mean, all_groups, foreseen, wrong = map(statistics.mean, zip(*runs, strict=True))
    return (
        f"| {data.name} | {epsilon} | {two_way:.3f} | {lost_mean:.1f} of {all_groups:.0f} "
        f"| {foreseen:.1f} | {wrong:.1%} | {failed} |"
    )


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="run the tables whose names match this")
    parser.add_argument("--epsilons", type=int, nargs="+", default=[1, 3])
    parser.add_argument("--flags", default="--force", help="for every run")
    given = parser.parse_args()
    # The scorer's own function, as its 3-way error takes minutes on wide tables.
    error = runpy.run_path(str(given.judge / "score_table.py"))["marginal_error"]
    tables = sorted(p for p in given.data.glob("*.csv*") if p.name != "adult-test.csv")
    print("| Table | ε | 2-way error | Lost groups | Of those, forecast | Invalid | Failed runs |")
    print("|---|---|---|---|---|---|---|")
    for data in sorted(tables, key=lambda path: path.name not in CHOSEN_ON):
        for epsilon in given.epsilons if re.search(given.only, data.name) else []:
            print(row(given, data, epsilon, error), flush=True)


if __name__ == "__main__":
    main()
