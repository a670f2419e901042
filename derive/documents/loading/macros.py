"""Parse macro definitions in LaTeX or in a MathJax configuration, and expand macros within limits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from derive.errors import LimitExceededError
from derive.limits import MAX_DOCUMENT_MACRO_TOKENS, MAX_FORMULA_LENGTH, MAX_MACRO_TOKENS
from derive.messages import Message

DEFINITION_COMMAND = (
    r"\\(?:(?:new|renew|provide|DeclareRobust)command|DeclareMathOperator|DeclarePairedDelimiter|[gex]?def|let)"
    r"(?![A-Za-z])"
)
_DEFINITION = re.compile(
    rf"({DEFINITION_COMMAND})\*?\s*\{{?\s*(\\[A-Za-z@]+|\\.)\s*\}}?\s*(?:\[(\d)\]\s*(?:\[([^\]\n]*)\])?|((?:#\d)+)|=)?\s*"
)
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|#\d|(?<![0-9])%[^\n]*|.", re.DOTALL)
_COMMAND = re.compile(r"\\[A-Za-z]+|\\.")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
# `name: "body"` or `name: ["body", 2, "default"]`, as JavaScript, JSON, YAML, TOML and Python write them.
_ENTRY = re.compile(
    rf"""(?<![\w\\])["']?\\*([A-Za-z]+)["']?\s*[:=]\s*(?:[\[-]\s*)?r?({_STRING})"""
    rf"""(?:\s*[,-]\s*(\d)(?:\s*[,-]\s*({_STRING}))?)?"""
)
_BUILT_IN = "\0"  # prefix of a command that is not expanded, because \let captured its built-in meaning
_MAX_BODY_LENGTH = 5_000

MacroToken = tuple[str, int]  # the token and its line offset


class Macro(NamedTuple):
    body: str
    argument_count: int = 0
    default: str | None = None  # of an optional first argument
    is_delimiter: bool = False  # takes a star or a size before its argument


class MacroTable:
    def __init__(self, definitions: dict[str, Macro] | None = None) -> None:
        self.definitions = dict(definitions or {})
        self.token_count = 0

    def parse_definition(self, text: str, start: int) -> int | None:
        """Record the definition at offset `start` of `text`. Return its end offset, or None if it is malformed."""
        match = _DEFINITION.match(text, start)
        if not match:
            return None
        command, name, count, default, parameters = match.groups()
        body, end = _read_group(text, match.end())
        if command == r"\let":
            macro = self.definitions.get(body, Macro(_BUILT_IN + body))
        elif command == r"\DeclareMathOperator":
            macro = Macro(rf"\operatorname{{{body}}}")
        elif command == r"\DeclarePairedDelimiter":
            closing, end = _read_group(text, end)
            macro = Macro(rf"\left{body} #1\right{closing} ", 1, is_delimiter=True)
        else:
            macro = Macro(body, int(count or len(parameters or "") // 2), default)
        if end > match.end() and (command != r"\providecommand" or name not in self.definitions):
            self.definitions[name] = macro
        return end

    def extract_definitions(self, text: str) -> str:
        """Record the definitions in `text`, and return `text` without them. Line numbers are preserved."""
        fragments, position = [], 0
        for match in re.finditer(rf"\\[\\%]|%.*|({DEFINITION_COMMAND})", text):
            if match[1] and match.start() >= position and (end := self.parse_definition(text, match.start())):
                fragments += [text[position : match.start()], "\n" * text.count("\n", match.start(), end)]
                position = end
        return "".join(fragments) + text[position:]

    def load_config(self, text: str) -> None:
        """Record the `macros` table of the MathJax or KaTeX configuration `text`, which is never executed."""
        if table := re.search(r"[Mm]acros[\"']?\s*[:=\]]", text):
            for name, body, count, default in (match.groups() for match in _ENTRY.finditer(text, table.end())):
                body = _unquote_string(body)
                if "\\" in body or "#" in body or len(body) < 3 or body[0] == "{":  # other settings hold no TeX
                    arguments = int(count or max(re.findall(r"#(\d)", body), default=0))
                    self.definitions["\\" + name] = Macro(body, arguments, default and _unquote_string(default))

    def expand_macros(self, text: str) -> str:
        """Return `text` expanded. A macro's body takes the line of its use, and each argument keeps its line."""
        if len(text) > MAX_FORMULA_LENGTH:
            raise LimitExceededError(Message("document-formula-length-limit", limit=MAX_FORMULA_LENGTH))
        if re.search(DEFINITION_COMMAND, text):
            text = self.extract_definitions(text)
        if not (self.definitions and any(name in self.definitions for name in _COMMAND.findall(text))):
            return text
        stack, fragments, line, initial_count = list(_tokenize_lines(text, 0))[::-1], [""], 0, self.token_count
        while stack:
            token, token_line = stack.pop()
            if token in self.definitions:
                replacement = _substitute_arguments(self.definitions[token], stack, token_line)
                stack += replacement[::-1]
                self._count_tokens(len(replacement) + 1, initial_count, token)
                continue
            if token == _BUILT_IN and stack:
                token = stack.pop()[0]
            needs_space = token.isalpha() and fragments[-1][:1] == "\\" and fragments[-1][1:].isalpha()
            fragments += ["\n" * (token_line - line) or " " * needs_space, token.replace("\n", " ")]
            line = max(line, token_line)
        return "".join(fragments)

    def _count_tokens(self, added_count: int, initial_count: int, name: str) -> None:
        self.token_count += added_count
        if self.token_count - initial_count > MAX_MACRO_TOKENS:
            raise LimitExceededError(Message("macro-token-limit", name=name, limit=MAX_MACRO_TOKENS))
        if self.token_count > MAX_DOCUMENT_MACRO_TOKENS:
            raise LimitExceededError(Message("document-macro-token-limit", limit=MAX_DOCUMENT_MACRO_TOKENS))


def _tokenize_lines(text: str, line: int, advance: bool = True) -> Iterator[MacroToken]:
    for token in _TOKEN.findall(text):
        if token[0] != "%":
            yield token, line
        line += advance and token[-1] == "\n"


def _substitute_arguments(macro: Macro, stack: list[MacroToken], line: int) -> list[MacroToken]:
    arguments = []
    if macro.is_delimiter and _is_next_token("*", stack):
        stack.pop()
    if macro.is_delimiter and _is_next_token("[", stack):
        _pop_argument(stack, "[]")
    if macro.default is not None:
        is_given = _is_next_token("[", stack)
        arguments.append(_pop_argument(stack, "[]") if is_given else list(_tokenize_lines(macro.default, line, False)))
    arguments += [_pop_argument(stack, "{}") for _ in range(macro.argument_count - len(arguments))]
    by_parameter = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}
    replacement: list[MacroToken] = []
    for token in _tokenize_lines(macro.body, line, False):
        if len(replacement) <= MAX_MACRO_TOKENS:
            replacement += by_parameter.get(token[0], [token])
    return replacement


def _is_next_token(text: str, stack: list[MacroToken]) -> bool:
    while stack and stack[-1][0].isspace():
        stack.pop()
    return bool(stack) and stack[-1][0] == text


def _pop_argument(stack: list[MacroToken], pair: str) -> list[MacroToken]:
    if not _is_next_token(pair[0], stack):
        return [stack.pop()] if stack else []
    tokens, depth = [], 0
    while stack:
        tokens.append(stack.pop())
        depth += (tokens[-1][0] == pair[0]) - (tokens[-1][0] == pair[1])
        if not depth:
            return tokens[1:-1]
    return tokens


def _read_group(text: str, start: int) -> tuple[str, int]:
    """Return the content of the brace group or the single token at offset `start`, and its end offset."""
    depth = 0
    for match in _TOKEN.finditer(text, start, start + _MAX_BODY_LENGTH):
        depth += (match[0] == "{") - (match[0] == "}")
        if depth <= 0 and not match[0].isspace():
            content = text[start : match.end()].strip()
            return (content[1:-1] if content[0] == "{" else content), match.end()
    return "", start


def skip_environment_definition(text: str, start: int) -> int:
    """Return the offset after the begin code and end code of a `\\newenvironment`, which start at `start`."""
    return _read_group(text, _read_group(text, start)[1])[1]


def _unquote_string(string: str) -> str:
    """Return the content of the literal `string`. Backslashes are single in a raw literal, and doubled in others."""
    return string[1:-1].replace("\\\\", "\\")
