"""A finished run."""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _data
from ._commands import Answer, Progress, run, scratch_folder
from ._errors import InputError


class Result:
    """A model that is safe to share. Drawing from it and saving it cost nothing."""

    epsilon: float
    delta: float
    private: bool
    """False for practice data, whose output is no private release."""
    unit: dict[str, Any]
    """Whom ε is about."""
    warnings: list[str]
    """What the run lost or changed."""
    analyses: list[dict[str, Any]]
    """The private estimates of the named analyses."""
    holder_notes: list[str]
    """What the checks found in the real records. It is for the data holder only."""

    def __init__(self, library: str, inputs: Sequence[Path] = ()) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="understudy-")
        self._library = library
        self._inputs = [path.resolve() for path in inputs]
        self.model_file = Path(self._folder.name) / "model.usmodel"
        """It lasts as long as this object."""

    def _describe(self, answer: Answer) -> None:
        self.epsilon, self.delta = answer["epsilon"], answer["delta"]
        self.private, self.unit = answer["private"], answer["unit"]
        self.warnings, self.analyses = answer["warnings"], answer["analyses"]
        self.holder_notes = answer.holder_notes
        self._method, self._kind = answer["method"], answer["kind"]

    def __repr__(self) -> str:
        promise = f"ε={self.epsilon:g}, δ={self.delta:g} for each {self.unit['kind']}"
        return f"<understudy.Result of {self._method}: {promise if self.private else 'practice'}>"

    def _draw(self, flags: dict[str, Any], progress: Progress) -> Answer:
        return run("sample", [str(self.model_file)], flags, progress, self.warnings)

    def sample(
        self,
        rows: int | None = None,
        *,
        where: str | Sequence[str] | None = None,
        balance: str | None = None,
        seed: int | None = None,
        progress: Progress = True,
    ) -> Any:
        """Draws synthetic data of the kind that went in: by default, the noisy number of rows.

        Linked tables give a dictionary, and `rows` counts their people. Images and vectors give
        `Arrays`.
        """
        flags = {"rows": rows, "where": where, "balance": balance, "seed": seed}
        with scratch_folder() as folder:
            if self._kind == "tables":
                self._draw({**flags, "out": folder / "data", "format": "arrow"}, progress)
                files = sorted((folder / "data").glob("*.arrow"))
                return {file.stem: _data.read_table(file, self._library) for file in files}
            file = folder / ("data.arrow" if self._kind == "table" else "data.npz")
            self._draw({**flags, "out": file}, progress)
            if self._kind == "table":
                return _data.read_table(file, self._library)
            return _data.read_arrays(file)

    def report(self) -> dict[str, Any]:
        """The privacy report, with the data's total as the ledger has it now."""
        with scratch_folder() as folder:
            self._draw({"report": folder / "report.json"}, False)
            return dict(json.loads((folder / "report.json").read_text(encoding="utf-8")))

    def save(
        self, path: str | os.PathLike[str], *, progress: Progress = True, **flags: Any
    ) -> list[str]:
        """Writes synthetic data with its report, or the model for a name that ends in .usmodel.

        The name gives the format, or is a database. `flags` are those of the command `sample`.
        Returns what was written.
        """
        target = Path(path).resolve()
        if any(target.is_relative_to(own) or own.is_relative_to(target) for own in self._inputs):
            raise InputError(f"Writing {path} would change the real data.", "Choose another place.")
        if target.suffix == ".usmodel":
            shutil.copyfile(self.model_file, target)
            return [os.fspath(path)]
        return list(self._draw({**flags, "out": path}, progress)["files"])

    def release(
        self, folder: str | os.PathLike[str], *, progress: Progress = True, **flags: Any
    ) -> list[str]:
        """Writes a new folder with the data, its dictionary, a recipient's page and the report."""
        return list(self._draw({**flags, "release": folder}, progress)["files"])
