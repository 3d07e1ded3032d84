"""Scores a synthetic Adult table with SDMetrics or Anonymeter, and prints JSON.

evaluate.py runs this with a Python that has those two packages.
"""

import argparse
import itertools
import json
from pathlib import Path
from typing import Any

import pandas as pd


def read(path: Path) -> Any:
    """An empty cell is one more category, as it is for Understudy. Adult's numbers have none."""
    return pd.read_csv(path, keep_default_na=False).replace("", "(missing)")


def is_numeric(table: Any, column: str) -> bool:
    return bool(pd.api.types.is_numeric_dtype(table[column]))


def sdmetrics(real: Any, synthetic: Any) -> dict[str, Any]:
    """The quality report, with its thresholds off so that it scores every pair."""
    from sdmetrics.reports.single_table import QualityReport

    kinds = {c: "numerical" if is_numeric(real, c) else "categorical" for c in real}
    report = QualityReport()
    report.real_correlation_threshold = 0
    report.real_association_threshold = 0
    report.generate(
        real, synthetic, {"columns": {c: {"sdtype": k} for c, k in kinds.items()}}, verbose=False
    )
    shapes = report.get_details("Column Shapes")
    trends = report.get_details("Column Pair Trends")
    scores = {
        frozenset(pair): score
        for *pair, score in zip(
            trends["Column 1"], trends["Column 2"], trends["Score"], strict=True
        )
    }
    return {
        "columns": dict(zip(shapes["Column"], shapes["Score"], strict=True)),
        # A number paired with a category is binned differently, so those are left out.
        "pairs": [
            {
                "columns": [a, b],
                "numeric": kinds[a] == "numerical",
                "score": scores[frozenset((a, b))],
            }
            for a, b in itertools.combinations(real, 2)
            if kinds[a] == kinds[b]
        ],
    }


def anonymeter(real: Any, synthetic: Any, test: Any) -> dict[str, Any]:
    """The attacks that both programs mount, with Anonymeter's default of 500 guesses."""
    from anonymeter.evaluators import InferenceEvaluator, LinkabilityEvaluator, SinglingOutEvaluator

    columns = list(real)
    half = len(columns) // 2
    sides = {"ori": real, "syn": synthetic, "control": test}
    done = {
        "singling-out/one-column": SinglingOutEvaluator(**sides).evaluate(mode="univariate"),
        "singling-out/three-columns": SinglingOutEvaluator(**sides).evaluate(mode="multivariate"),
        "linkability/one-nearest": LinkabilityEvaluator(
            **sides, aux_cols=(columns[:half], columns[half:])
        ).evaluate(n_jobs=-1),
    }
    for secret in columns:
        done[f"inference/{secret}"] = InferenceEvaluator(
            **sides,
            aux_cols=[c for c in columns if c != secret],
            secret=secret,
            regression=is_numeric(real, secret),
        ).evaluate(n_jobs=-1)
    return {
        name: {"risk": evaluator.risk().value, "interval": evaluator.risk().ci}
        for name, evaluator in done.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["sdmetrics", "anonymeter"])
    for name in ("real", "synthetic", "test"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    real, synthetic = read(given.real), read(given.synthetic)
    if given.peer == "sdmetrics":
        print(json.dumps(sdmetrics(real, synthetic)))
    else:
        print(json.dumps(anonymeter(real, synthetic, read(given.test))))


if __name__ == "__main__":
    main()
