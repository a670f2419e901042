"""The `let`, `define` and `assume` lines that make a context."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

from derive.errors import DeriveError
from derive.latex.declarations.assume import parse_assume
from derive.latex.declarations.define import parse_define
from derive.latex.declarations.let import parse_let
from derive.latex.elaboration.scope import NO_CONTEXT, NameScope
from derive.latex.errors import ParseError, UndeclaredSymbolError
from derive.latex.formulas import parse_statements
from derive.messages import Message
from derive.terms.statements import Context

__all__ = ["parse_declaration", "parse_declarations"]

_HANDLERS = {"let": parse_let, "define": parse_define, "assume": parse_assume}
_KEYWORD = re.compile(r"[\s\ufeff]*(let|define|assume)(?![A-Za-z])", re.IGNORECASE)
_MAX_QUOTED_LENGTH = 200  # characters of a faulty line


def parse_declarations(lines: Iterable[str], context: Context = NO_CONTEXT, claim: str = "") -> Context:
    """Return `context` extended by `lines`. A malformed line raises a DeriveError that quotes it.

    A size needs no declaration, so `assume n > 1` may come before the line, or the `claim`, that makes n one.
    """
    scope = NameScope(context)
    deferred: list[str] = []
    for line in lines.splitlines() if isinstance(lines, str) else lines:
        try:
            if line.strip():
                parse_declaration(line, scope)
        except UndeclaredSymbolError:
            if not line.lstrip().startswith("assume"):
                raise
            deferred.append(line)
    if deferred:
        with suppress(DeriveError):
            parse_statements(claim, scope)
    for line in deferred:
        parse_declaration(line, scope)
    return scope.to_context()


def parse_declaration(line: str, scope: NameScope) -> None:
    try:
        keyword = _KEYWORD.match(line)
        if keyword is None:
            raise ParseError(Message("unknown-declaration-keyword"), 0)
        text = line.replace("$", " ")
        _HANDLERS[keyword[1].lower()](text, keyword.end(), scope)
    except DeriveError as error:
        excerpt = line.strip() if len(line) <= _MAX_QUOTED_LENGTH else line[:_MAX_QUOTED_LENGTH] + " ..."
        error.message = Message("in-declaration", line=excerpt, cause=error.message)
        error.args = (error.message,)
        raise
