"""Differentially private synthetic tables and images.

Each call goes through the same checks and the same ledger as the window and the command line. Any
flag of its command may be given as a keyword, with underscores: `max_rows_per_person=5`.
"""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from . import _data, _engine
from ._commands import Answer, Progress, run, scratch_folder
from ._data import Arrays, Data
from ._errors import BudgetError, InputError, UnderstudyError, UnderstudyWarning
from ._result import Result

__all__ = [
    "Answer",
    "Arrays",
    "BudgetError",
    "InputError",
    "Result",
    "UnderstudyError",
    "UnderstudyWarning",
    "ask",
    "evaluate",
    "forecast",
    "inspect",
    "ledger",
    "load",
    "propose_links",
    "synthesize",
]
__version__ = _engine.version

Declarations = str | os.PathLike[str] | Mapping[str, Any]
"""A JSON file, or its content."""


def _on(data: Data, command: str, flags: dict[str, Any], progress: Progress) -> Answer:
    with _data.located(data, flags) as location:
        return run(command, [location], flags, progress)


def synthesize(
    data: Data,
    *,
    epsilon: float,
    delta: float | None = None,
    person: str | None = None,
    label: str | None = None,
    labels: Any = None,
    schema: Declarations | None = None,
    links: Declarations | None = None,
    method: str | None = None,
    options: Mapping[str, Any] | None = None,
    analysis: str | Sequence[str] | None = None,
    progress: Progress = True,
    **flags: Any,
) -> Result:
    """Charges ε to the data's account, and fits a model.

    `person` is the column that tells people apart. `label` is the column to be predicted, and
    `labels` gives the classes of an array. A dictionary of tables needs `links`.
    """
    paths = [data, *flags.get("site_file", [])]
    result = Result(_data.library_of(data), [Path(one) for one in paths if _data.is_location(one)])
    flags |= {"epsilon": epsilon, "delta": delta, "person": person, "label": label}
    flags |= {"labels": labels, "schema": schema, "links": links, "method": method}
    flags |= {"options": options, "analysis": analysis, "model": result.model_file}
    if flags.get("dry_run"):
        raise InputError("A dry run gives no result.", "Call forecast().")
    result._describe(_on(data, "synth", flags, progress))
    return result


def forecast(data: Data, *, epsilon: float, progress: Progress = True, **flags: Any) -> Answer:
    """What `synthesize` would refuse and lose. It spends nothing, and is for the holder only."""
    return _on(data, "synth", {**flags, "epsilon": epsilon, "dry_run": True}, progress)


def load(path: str | os.PathLike[str]) -> Result:
    """Opens a saved model."""
    result = Result(_data.library_of(path))
    with scratch_folder() as folder:
        result._describe(run("sample", [os.fspath(path)], {"report": folder / "report.json"}))
    shutil.copyfile(path, result.model_file)
    return result


def ask(
    data: Data,
    analysis: str | Sequence[str],
    *,
    epsilon: float,
    progress: Progress = True,
    **flags: Any,
) -> Answer:
    """Charges ε, and gives private estimates for formulas such as "logit: ill ~ age + sex"."""
    return _on(data, "ask", {**flags, "epsilon": epsilon, "analysis": analysis}, progress)


def evaluate(
    real: Data,
    synthetic: Data | Result,
    *,
    test: Data | None = None,
    progress: Progress = True,
    **flags: Any,
) -> Answer:
    """Scores fidelity, utility and risk against the real records. It is for the holder only."""
    with ExitStack() as places:
        other = synthetic.model_file if isinstance(synthetic, Result) else synthetic
        operands = [places.enter_context(_data.located(one, flags)) for one in (real, other)]
        if test is not None:
            flags["test"] = places.enter_context(_data.located(test, flags))
        return run("evaluate", operands, flags, progress)


def inspect(data: Data, *, progress: Progress = True, **flags: Any) -> Answer:
    """How the data was read, column by column. It is for the holder only."""
    return _on(data, "inspect", flags, progress)


def ledger(data: Data, *, set_cap: float | None = None, **flags: Any) -> Answer:
    """What the data has spent. With `set_cap`, runs that would pass that ε are refused."""
    return _on(data, "ledger", {**flags, "set_cap": set_cap}, False)


def propose_links(
    tables: Data, *, people: str | None = None, public: Sequence[str] = (), **flags: Any
) -> dict[str, Any]:
    """The links that the keys suggest. Check them, and above all their `person`, before a run."""
    with scratch_folder() as folder:
        file = folder / "links.json"
        _on(
            tables,
            "schema",
            {**flags, "people": people, "public": list(public), "out": file},
            False,
        )
        return dict(json.loads(file.read_text(encoding="utf-8")))
