"""How near a recipient's fit comes to the real one, and what naming it costs the other columns.

The recipient uses statsmodels. An error is the median over the terms, in real standard errors.
"""

import runpy
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import harness
import numpy as np
import pandas as pd
import statsmodels.api as sm


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def studies(data: Path) -> Iterator[tuple[pd.DataFrame, str]]:
    lives = read(data / "flchain.csv").rename(columns={"flc.grp": "flc"})
    yield lives.assign(sex=(lives.sex == "M").astype(int)), "cox: futime, death ~ age + sex + flc"
    health = read(data / "nhanes2.csv").drop(columns="sampl")
    yield health, "logit: diabetes ~ age + bmi + female + black + highbp"
    census = read(data / "acs-national2019.csv")
    income = pd.to_numeric(census.PINCP, errors="coerce")
    earns = (income > 0) & pd.to_numeric(census.AGEP).between(25, 64)
    census = census.assign(black=(census.RAC1P == "2").astype(int))[earns]
    census = census.assign(pay=np.log(income[earns]).round(3))
    yield census.drop(columns=["PINCP", "PINCP_DECILE"]), "linear: pay ~ AGEP + SEX + EDU + black"


def fit(table: pd.DataFrame, formula: str) -> tuple[pd.Series, pd.Series]:
    """The coefficients and their standard errors, without the intercept."""
    family, sides = formula.split(": ")
    left, right = sides.split(" ~ ")
    outcomes, terms = left.split(", "), right.split(" + ")
    rows = table[outcomes + terms].apply(pd.to_numeric, errors="coerce").dropna()
    if family == "cox":
        result = sm.PHReg(rows[outcomes[0]], rows[terms], status=rows[outcomes[1]]).fit()
        return pd.Series(result.params, terms), pd.Series(result.bse, terms)
    law = sm.families.Binomial() if family == "logit" else sm.families.Gaussian()
    result = sm.GLM(rows[left], sm.add_constant(rows[terms]), law).fit(cov_type="HC0")
    return result.params[terms], result.bse[terms]


def measure(given: Namespace, folder: Path, formula: str, named: bool) -> list[float]:
    """The mean error of the fit, and the mean 2-way error."""
    data, out = folder / "real.csv", folder / "out.csv"
    marginal_error = runpy.run_path(given.judge / "score_table.py")["marginal_error"]
    real = read(data)
    right, errors = fit(real, formula)
    flags = ["--epsilon", given.epsilon, "--unit", "record", "--out", out]
    runs = []
    for _ in range(given.runs):
        harness.cli(given.build, "synth", data, *flags, *(["--analysis", formula] if named else []))
        made = read(out)
        distances = (fit(made, formula)[0] - right).abs() / errors
        runs.append([distances.median(), marginal_error(real, made, 2)])
    return list(np.mean(runs, axis=0))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--epsilon", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    print("| Analysis | Error, unnamed | Named | 2-way error, unnamed | Named |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for table, formula in studies(given.data):
            table.to_csv(folder / "real.csv", index=False)
            plain, named = (measure(given, folder, formula, on) for on in (False, True))
            print(
                f"| `{formula}` | {plain[0]:.2f} | {named[0]:.2f} "
                f"| {plain[1]:.4f} | {named[1]:.4f} ({named[1] / plain[1] - 1:+.0%}) |",
                flush=True,
            )


if __name__ == "__main__":
    main()
