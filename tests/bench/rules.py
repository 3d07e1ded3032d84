"""What formulas and rules cost, as ratios in one run, and how well times and margins survive.

The table of the first part is made up, and is as long as its output.
"""

import json
import statistics
import tempfile
from argparse import Namespace
from pathlib import Path

import harness
import numpy as np
import pandas as pd

FORMULAS = [
    {"name": "bmi", "formula": "weight / (height / 100) ^ 2", "decimals": 1},
    {"name": "total", "formula": "rent + food"},
]
RULES = [
    "(age < 15) == missing(income)",
    'age >= 18 or status == "single"',
    "total <= 1550",
]


def households(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    age = random.integers(0, 90, rows)
    height, weight = random.normal(170, 9, rows).round(), random.normal(75, 12, rows).round(1)
    rent, food = random.integers(300, 1200, rows), random.integers(100, 400, rows)
    return pd.DataFrame(
        {
            "age": age,
            "status": np.where((age < 18) | (random.random(rows) < 0.4), "single", "married"),
            "income": pd.Series(random.integers(0, 90_000, rows), dtype="Int64").mask(age < 15),
            "height": height.astype(int),
            "weight": weight,
            "bmi": (weight / (height / 100) ** 2).round(1),
            "rent": rent,
            "food": food,
            "total": rent + food,
        }
    )


def synth(given: Namespace, data: Path, out: Path, epsilon: float, **schema: object) -> float:
    """The seconds of one private run."""
    flags: list[object] = ["--epsilon", epsilon, "--unit", "record", "--out", out]
    if schema:
        out.with_suffix(".json").write_text(json.dumps({"columns": [], **schema}))
        flags += ["--schema", out.with_suffix(".json")]
    return harness.cli(given.build, "synth", data, *flags).seconds


def cost_of_rules(given: Namespace, folder: Path) -> None:
    data, out = folder / "households.csv", folder / "out.csv"
    households(given.rows).to_csv(data, index=False)
    rules = [{"kind": "holds", "expression": text} for text in RULES]
    pairs = [
        (synth(given, data, out, 1), synth(given, data, out, 1, columns=FORMULAS, rules=rules))
        for _ in range(given.runs)
    ]
    plain, ruled = map(statistics.median, zip(*pairs, strict=True))
    print(
        f"{given.rows} rows: {plain:.1f} s, with five formulas and rules {ruled / plain:.2f} times"
    )


def error_of(real: pd.Series, made: pd.Series) -> float:
    shares = [column.value_counts(normalize=True) for column in (real, made)]
    return float(shares[0].sub(shares[1], fill_value=0).abs().sum() / 2)


def hierarchy(given: Namespace, folder: Path, codes: int) -> None:
    """Postcodes in 90 counties, against the same postcodes declared without a rule."""
    random = np.random.default_rng(1)
    weights = 1 / np.arange(1, codes + 1)
    pairs = np.array([[f"Z{code:05d}", f"C{code % 90}"] for code in range(codes)])
    drawn = pairs[random.choice(codes, 30_000, p=weights / weights.sum())]
    real = pd.DataFrame(drawn, columns=["zip", "county"]).assign(age=random.integers(0, 90, 30_000))
    data, out = folder / "places.csv", folder / "out.csv"
    real.to_csv(data, index=False)
    rule = {"kind": "allowed", "columns": ["zip", "county"], "combinations": pairs.tolist()}
    schemas: dict[str, dict[str, object]] = {
        "values": {"columns": [{"name": "zip", "values": pairs[:, 0].tolist()}]},
        "pairs": {"rules": [rule]},
    }
    for name, schema in schemas.items():
        runs = []
        for _ in range(given.runs):
            seconds = synth(given, data, out, 10, **schema)
            made = pd.read_csv(out)
            runs.append([seconds, *(error_of(real[c], made[c]) for c in ("zip", "county"))])
        seconds, of_zip, of_county = map(statistics.mean, zip(*runs, strict=True))
        print(f"{codes} {name}: {seconds:.2f} s, error of zip {of_zip:.3f}, county {of_county:.3f}")


def trip_figures(path: Path) -> list[float]:
    trips = pd.read_csv(path, parse_dates=["pickup", "dropoff"])
    minutes = (trips.dropoff - trips.pickup).dt.total_seconds() / 60
    night = trips.pickup.dt.hour.between(2, 5).mean()
    link = minutes.corr(trips.distance, method="spearman")
    return [(minutes < 0).mean(), minutes.median(), link, night]


def taxis(given: Namespace, folder: Path) -> None:
    data, out = given.data / "taxis.csv", folder / "out.csv"
    print("Trips: share backwards, median minutes, rank correlation with distance, share at night")
    print("real", np.round(trip_figures(data), 3))
    for epsilon in (1, 3):
        runs = []
        for _ in range(given.runs):
            synth(given, data, out, epsilon)
            runs.append(trip_figures(out))
        print(f"ε = {epsilon}", np.mean(runs, axis=0).round(3))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.data:
            taxis(given, Path(folder))
        for codes in (2500, 50_000):
            hierarchy(given, Path(folder), codes)
        cost_of_rules(given, Path(folder))


if __name__ == "__main__":
    main()
