"""Runs the engine's commands, with keyword arguments in place of flags."""

import json
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import _engine
from ._errors import UnderstudyWarning, in_python_words

Progress = bool | Callable[[str, float], object]
"""True shows the stage on standard error. A function gets the stage and the fraction done."""


class Answer(dict[str, Any]):
    """The fields of a command's JSON. It prints as the command's text."""

    text: str
    holder_notes: list[str]
    """What the checks found in the real records. It is for the data holder only."""

    def __str__(self) -> str:
        return self.text


class _ProgressLine:
    """Stays silent for work that ends within a second."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._shown = ""

    def __call__(self, stage: str, fraction: float) -> None:
        line = f"{fraction:4.0%} {stage}"
        if line != self._shown and time.monotonic() > self._start + 1:
            self._write(line)

    def clear(self) -> None:
        if self._shown:
            self._write("")

    def _write(self, line: str) -> None:
        print(f"\r{line:{len(self._shown)}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._shown = line


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For declarations and synthetic rows. Real records are never written."""
    with tempfile.TemporaryDirectory(prefix="understudy-") as folder:
        yield Path(folder)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _words(flags: Mapping[str, Any], folder: Path) -> Iterator[str]:
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            yield flag
        elif name == "options":
            yield from (f"--set={option}={_text(given)}" for option, given in value.items())
        elif isinstance(value, Mapping):
            file = folder / f"{name}.json"
            file.write_text(json.dumps({"format": f"understudy-{name}/1", **value}))
            yield f"{flag}={file}"
        else:
            items = value if isinstance(value, list | tuple) else [value]
            yield from (f"{flag}={_text(item)}" for item in items)


def run(
    command: str,
    operands: list[str],
    flags: Mapping[str, Any],
    progress: Progress = False,
    known_warnings: list[str] | None = None,
) -> Answer:
    """Warnings that are not known already become Python's."""
    line = _ProgressLine()
    report = progress if callable(progress) else line if progress else None
    with scratch_folder() as folder:
        try:
            reply = json.loads(
                _engine.run(command, [*_words(flags, folder), "--", *operands], report)
            )
        finally:
            line.clear()
    answer = Answer(reply["json"])
    answer.text = in_python_words(reply["text"])
    answer.holder_notes = [in_python_words(note) for note in reply["holder_notes"]]
    for text in reply["warnings"]:
        if text not in (known_warnings or []):
            warnings.warn(in_python_words(text), UnderstudyWarning, stacklevel=3)
    return answer
