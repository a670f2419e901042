"""Parse errors, with their positions in a formula."""

from derive.errors import DeriveError, LimitExceededError
from derive.limits import MAX_NESTING_DEPTH
from derive.messages import Message


class ParseError(DeriveError):
    """`position` counts characters from 0; the message counts them from 1."""

    def __init__(self, cause: Message, position: int) -> None:
        super().__init__(Message("at-character", position=position + 1, cause=cause))
        self.cause, self.position = cause, position


class AmbiguousNotationError(ParseError):
    """The formula is well formed, but it is ambiguous or no term can represent it."""


class UndeclaredSymbolError(ParseError):
    def __init__(self, name: str, position: int, hint: str = "") -> None:
        super().__init__(Message("undeclared-symbol", name=name, hint=hint), position)
        self.name = name


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING_DEPTH:
        raise LimitExceededError(Message("nesting-limit", limit=MAX_NESTING_DEPTH))
