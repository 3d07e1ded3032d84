"""The exceptions and warnings of the package."""

import re
from typing import NoReturn


class UnderstudyError(Exception):
    """Something failed. `cause` names what, and `remedy` says what to do."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()


class InputError(UnderstudyError, ValueError):
    """The data or an argument is at fault."""


class BudgetError(UnderstudyError):
    """The data's cap refuses the run. Nothing was spent."""


class UnderstudyWarning(UserWarning):
    """Something was lost or changed. The same text may be shared with the recipient."""


def in_python_words(text: str) -> str:
    """The engine's messages name flags, which are keyword arguments here."""
    text = text.replace("--unit record", 'unit="record"').replace("--set ", "`options` ")
    return re.sub(r"(?<![\w-])--([a-z][a-z-]*)", lambda m: f"`{m[1].replace('-', '_')}`", text)


def raise_error(status: int, cause: str, remedy: str) -> NoReturn:
    """Called by the engine, with the command line's exit status."""
    kind = {2: InputError, 3: BudgetError}.get(status, UnderstudyError)
    raise kind(in_python_words(cause), in_python_words(remedy))
