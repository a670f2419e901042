"""User-visible exceptions."""

from __future__ import annotations

TYPE_CHECKING = False  # type checkers treat it as true; importing it from typing would slow `derive --help`
if TYPE_CHECKING:
    from derive.messages import Message


class DeriveError(Exception):
    """Invalid input. `message` says what is wrong and, where it can, what to write instead."""

    def __init__(self, message: Message, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message, self.file, self.line = message, file, line

    @property
    def code(self) -> str:
        """The reason code of `message`. It is empty if a proof module raised the error with plain text."""
        return getattr(self.message, "code", "")

    def __str__(self) -> str:
        location = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{location}: {self.message}" if location else self.message

    def format_with_code(self) -> str:
        """Return the location, the message and its code, as reports show them."""
        return append_code(str(self), self.message)


class LimitExceededError(DeriveError):
    """The input exceeds a stated limit, which the message names."""


def append_code(text: str, message: str) -> str:
    """Return `text` followed by the code of `message` in brackets, if it has one."""
    return f"{text} [{code}]" if (code := getattr(message, "code", "")) else text
