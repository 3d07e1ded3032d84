"""The pipe to the Understudy process that started this one; see core/federation/flower.h."""

import contextlib
import json
import os
import threading
from dataclasses import dataclass
from typing import Any


class Trouble(Exception):
    """A failure that Understudy puts into words for the user."""

    def __init__(self, kind: str, detail: object = "") -> None:
        super().__init__(kind)
        self.kind = kind
        self.detail = str(detail)


@dataclass
class Frame:
    fields: dict[str, Any]
    payload: bytes


class Pipe:
    """Each frame is a line of JSON, then as many bytes as its field "size" says."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        # Whatever a library prints goes to the log.
        os.dup2(2, 1)

    def read(self) -> Frame | None:
        """The next frame, or None once Understudy has closed the pipe or died."""
        line = self._input.readline()
        if not line.endswith(b"\n"):
            return None
        fields = json.loads(line)
        payload = self._input.read(fields["size"])
        return Frame(fields, payload) if len(payload) == fields["size"] else None

    def write(self, event: str, payload: bytes = b"", **fields: object) -> None:
        header = json.dumps({"event": event, "size": len(payload), **fields})
        # A reader that is gone also ends read(), which is where that is handled.
        with self._lock, contextlib.suppress(BrokenPipeError):
            self._output.write(header.encode() + b"\n")
            self._output.write(payload)
            self._output.flush()
