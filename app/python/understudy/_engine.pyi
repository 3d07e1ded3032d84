from collections.abc import Callable

version: str

class Data:
    """Records in the engine's form, which Python cannot read."""

class Place:
    """Until it is closed, commands read its tables at its location. A single one has no name."""

    def __init__(self, tables: dict[str, Data]) -> None: ...
    def location(self) -> str: ...
    def close(self) -> None: ...

def read_table(stream: object, name: str, public_labels: bool, /) -> Data:
    """Takes the capsule of an Arrow stream."""

def read_arrays(records: bytes, labels: bytes, image_size: str, /) -> Data:
    """Takes the content of .npy files. `labels` and `image_size` may be empty."""

def run(command: str, words: list[str], report: Callable[[str, float], object] | None, /) -> str:
    """Runs a command. Returns JSON with its `json`, `text`, `warnings` and `holder_notes`."""
