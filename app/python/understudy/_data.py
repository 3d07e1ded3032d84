"""Hands frames and arrays to the engine, and turns its synthetic files into their like."""

import importlib.util
import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from . import _engine
from ._errors import InputError

Data = Any
"""A pandas, Polars or Arrow table, a dictionary of them, a numpy array, a path or a database."""


class Arrays(NamedTuple):
    """Synthetic images or vectors, and the class of each if they have classes."""

    records: Any
    labels: Any


def is_location(data: Data) -> bool:
    return isinstance(data, str | os.PathLike)


def library_of(data: Data) -> str:
    """Whose tables to give back for these: "pandas", "polars" or "pyarrow"."""
    if isinstance(data, Mapping):
        return library_of(next(iter(data.values()), ""))
    if is_location(data):
        return "pandas" if importlib.util.find_spec("pandas") else "pyarrow"
    modules = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    return next(iter(modules & {"pandas", "polars"}), "pyarrow")


def _from_pandas(frame: Any) -> Any:
    """Columns of objects are passed as text, since Arrow would guess their type from the cells."""
    if not frame.columns.is_unique:
        raise InputError("The frame has two columns of one name.", "Rename one of them.")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame.copy(deep=False)
    untyped = np.flatnonzero(frame.dtypes == "object")
    for name in frame.columns[untyped]:
        frame[name] = frame[name].map(str, na_action="ignore").astype("string")
    table = pa.Table.from_pandas(frame, preserve_index=False)
    for index in untyped.tolist():
        field = table.field(index).with_metadata({"untyped": "true"})
        table = table.set_column(index, field, table.column(index))
    return table


def _table(table: Data, name: str, public_labels: bool) -> _engine.Data:
    if library_of(table) == "pandas" and hasattr(table, "columns"):
        table = _from_pandas(table)
    if not hasattr(table, "__arrow_c_stream__"):
        raise InputError(
            f"{name} is a {type(table).__name__}, which cannot be read.",
            "Give a pandas, Polars or Arrow table, a dictionary of them, a numpy array or a path.",
        )
    return _engine.read_table(table.__arrow_c_stream__(), name, public_labels)


def _npy(array: Any) -> bytes:
    array = np.asarray(array)
    content = io.BytesIO()
    np.save(content, array.astype(str) if array.dtype == object else array, allow_pickle=False)
    return content.getvalue()


@contextmanager
def located(data: Data, flags: dict[str, Any]) -> Iterator[str]:
    """Gives the location at which commands find the data. It takes `labels` out of the flags."""
    if is_location(data):
        yield os.fspath(data)
        return
    public_labels = bool(flags.get("public_labels"))
    if isinstance(data, Arrays | np.ndarray):
        records, labels = data if isinstance(data, Arrays) else (data, flags.pop("labels", None))
        classes = b"" if labels is None else _npy(labels)
        tables = {"": _engine.read_arrays(_npy(records), classes, flags.get("image_size") or "")}
    elif isinstance(data, Mapping):
        tables = {name: _table(one, f'"{name}"', public_labels) for name, one in data.items()}
    else:
        tables = {"": _table(data, "The data", public_labels)}
    place = _engine.Place(tables)
    try:
        yield place.location()
    finally:
        place.close()


def read_table(file: Path, library: str) -> Any:
    table = pa.ipc.open_file(pa.py_buffer(file.read_bytes())).read_all()
    if library == "polars":
        return importlib.import_module("polars").from_arrow(table)
    return table.to_pandas() if library == "pandas" else table


def read_arrays(file: Path) -> Arrays:
    with np.load(file) as arrays:
        labels = arrays.get("labels")
        if labels is not None and "class_names" in arrays and "class_values" not in arrays:
            names = arrays["class_names"][labels]
            if not np.array_equal(names, labels.astype(str)):
                labels = names
        return Arrays(arrays["images" if "images" in arrays else "features"], labels)
