"""The parser from tokens to atoms. Braces typeset nothing, so they group only the arguments of commands."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from derive.errors import LimitExceededError
from derive.latex.errors import check_nesting
from derive.latex.syntax import spellings
from derive.latex.syntax.atoms import (
    CLOSING_DELIMITERS,
    MARKED_RELATION,
    RELATIONS,
    AtomKind,
    Script,
    TexAtom,
    to_latex,
)
from derive.latex.syntax.bars import BARS, NULL_OPENING, pair_bars
from derive.latex.syntax.marks import is_justification
from derive.latex.syntax.numerals import normalize_numeral
from derive.latex.syntax.spellings import BOLD, UPRIGHT
from derive.latex.syntax.tokenizer import Token, tokenize_latex
from derive.limits import MAX_DIGITS, MAX_FORMULA_LENGTH
from derive.messages import Message

_CLOSERS = frozenset(CLOSING_DELIMITERS.values())
_INFIX = {r"\over": r"\frac", r"\choose": r"\binom"}
_DELIMITER_COMMANDS = {r"\abs": "|", r"\norm": r"\|"}
_ALIGNMENT = re.compile(r"\[[lcrtb]\]")
_CALLIGRAPHIC = re.compile(r"\\mathcal\{([A-Z])\}")
_LENGTH = re.compile(r"\[\s*-?[0-9.]+\s*(?:pt|em|ex|mm|cm|in|px)\s*\]")
_WIDTH = re.compile(r"\s*(-?(?:[0-9]+\.?[0-9]*|\.[0-9]+))\s*([a-z]{2})\s*")
_SEPARATING_WIDTH = 15  # in mu: so much space separates formulas, as a \quad does
_MAX_GROUP_LOOKAHEAD = 200  # in tokens
_MARKABLE = RELATIONS - {r"\implies", r"\impliedby", r"\iff", r"\to", r"\propto"}  # the others keep their scripts
_UNSCRIPTABLE = (",", ";", ":", r"\forall", r"\dots", NULL_OPENING, *_INFIX)
_NUMBER_FOLLOWERS = RELATIONS | {"+", "-", "/", r"\cdot", r"\times", r"\%"}


def parse_atoms(text: str, start: int = 0, end: int | None = None) -> list[TexAtom]:
    """Return the atoms of `text[start:end]`. A syntax error becomes an ERROR atom, which the elaborator reports."""
    end = len(text) if end is None else end
    if end - start > MAX_FORMULA_LENGTH:
        raise LimitExceededError(Message("formula-length-limit", limit=MAX_FORMULA_LENGTH))
    return _AtomParser(text, tokenize_latex(text, start, end)).parse_row("", "")


@dataclass(slots=True)
class _RowBuilder:
    """A partial row, with its open brackets and braces."""

    font: str
    atoms: list[TexAtom] = field(default_factory=list)
    brackets: list[int] = field(default_factory=list)
    braces: list[tuple[int, str]] = field(default_factory=list)  # each with the font outside it
    has_bars: bool = False
    is_spaced: bool = False
    space_width: float = 0  # in mu, since the last atom

    def add_atom(self, atom: TexAtom) -> None:
        atom.is_spaced, self.is_spaced, self.space_width = self.is_spaced, False, 0
        self.atoms.append(atom)

    def add_space(self, width: float, start: int, end: int) -> None:
        self.space_width += width
        if self.space_width >= _SEPARATING_WIDTH and self.atoms and self.atoms[-1].kind is not AtomKind.LAYOUT:
            self.add_atom(TexAtom(AtomKind.LAYOUT, r"\quad", start, end))
        self.is_spaced = True

    def pop_atoms(self, first: int) -> list[TexAtom]:
        """Remove the atoms from `first` on, as a finished row."""
        while self.brackets and self.brackets[-1] >= first:
            opening = self.atoms[self.brackets.pop()]
            opening.kind, opening.text = AtomKind.ERROR, Message("unclosed-delimiter", delimiter=opening.text)
        removed = self.atoms[first:]
        del self.atoms[first:]
        return pair_bars(removed) if self.has_bars else removed


class _AtomParser:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text, self.tokens = text, tokens
        self.index = self.depth = 0

    def peek_token(self) -> str:
        return self.tokens[self.index][0] if self.index < len(self.tokens) else ""

    def accept_token(self, text: str) -> bool:
        is_match = self.peek_token() == text
        self.index += is_match
        return is_match

    @property
    def end_offset(self) -> int:
        return self.tokens[self.index - 1][2]

    def build_error(self, cause: Message, start: int) -> TexAtom:
        return TexAtom(AtomKind.ERROR, cause, start, self.end_offset)

    def parse_row(self, font: str, terminator: str, is_single: bool = False) -> list[TexAtom]:
        """Parse up to the token `terminator`, or, if `is_single`, one token and its arguments."""
        self.depth += 1
        check_nesting(self.depth)
        row, tokens = _RowBuilder(font), self.tokens
        opening_offset = tokens[self.index - 1][1] if terminator else 0
        while self.index < len(tokens):
            text, start, end = tokens[self.index]
            self.index += 1
            if text == terminator and not row.braces and not (text in _CLOSERS and row.brackets):
                if text != r"\end" or self.parse_raw_argument().rstrip("*") not in spellings.WRAPPERS:
                    break
            elif len(text) == 1 and text.isalpha() and text.isascii() and not row.font:
                row.add_atom(TexAtom(AtomKind.LETTER, text, start, end))
            else:
                self.parse_token(row, text, start, end)
            if is_single:
                break
        else:
            if terminator:
                row.add_atom(self.build_error(Message("unclosed-delimiter", delimiter="group"), opening_offset))
        if row.braces:
            row.add_atom(self.build_error(Message("unclosed-delimiter", delimiter="{"), tokens[self.index - 1][1]))
        self.depth -= 1
        return _resolve_infix(row.pop_atoms(0))

    def parse_argument(self, font: str) -> list[TexAtom]:
        text = self.peek_token()
        if text in ("", "}", "^", "_", "&"):
            return [self.build_error(Message("missing-command-argument"), self.tokens[self.index - 1][1])]
        if self.accept_token("{"):
            return self.parse_row(font, "}")
        _, start, end = self.tokens[self.index]
        if text[0].isdigit() and len(text) > 1:  # TeX takes one digit: x^23 is x^2 times 3
            self.tokens[self.index] = (text[1:], start + 1, end)
            self.tokens.insert(self.index, (text[0], start, start + 1))
        if text in CLOSING_DELIMITERS:
            self.index += 1
            return [self.build_error(Message("ambiguous-command-argument", token=text), start)]
        return self.parse_row(font, "", is_single=True)

    def parse_raw_argument(self) -> str:
        """Consume a non-mathematical argument and return its source."""
        self.accept_token("*")
        first, depth = self.index, 0
        while self.peek_token():
            depth += (self.peek_token() == "{") - (self.peek_token() == "}")
            self.index += 1
            check_nesting(depth)
            if depth <= 0:
                braced = self.index - first > 1
                return self.text[self.tokens[first][1] + braced : self.end_offset - braced]
        self.index = min(first + 1, len(self.tokens))
        self.tokens.insert(self.index, ("{", self.end_offset, self.end_offset))  # reported as never closed
        return ""

    def parse_token(self, row: _RowBuilder, text: str, start: int, end: int) -> None:
        if text in "^_'":
            self.add_script(row, text, start, end)
        elif text[-1].isdigit() and text.isascii() and text[0] != "\\":
            self.add_number(row, text, start, end)
        elif text in CLOSING_DELIMITERS:
            row.brackets.append(len(row.atoms))
            check_nesting(self.depth + len(row.brackets))
            row.add_atom(TexAtom(AtomKind.SIGN, text, start, end))
        elif text in _CLOSERS:
            self.close_bracket(row, text, start, end)
        elif text == "{":
            row.braces.append((len(row.atoms), row.font))
        elif text == "}":
            self.close_brace(row, start)
        elif text in spellings.GREEK or (len(text) == 1 and text.isalpha() and text.isascii()):
            self.add_letter(row, text, start, end)
        elif text in BARS or text in spellings.SIDED_BARS:
            self.add_bar(row, text, "", start, end)
        elif text in spellings.SPACES:
            row.add_space(spellings.SPACES[text], start, end)
        elif text in ("&", "\\\\", r"\quad"):
            if text == "\\\\" and (gap := _LENGTH.match(self.text, end)):
                while self.peek_token() and self.end_offset < gap.end():
                    self.index += 1
            row.add_atom(TexAtom(AtomKind.LAYOUT, text, start, end))
            row.is_spaced = True
        elif text[0] == "\\" or text == "√":
            self.parse_command(row, text, start, end)
        elif text == "#":  # reserved for the index placeholders in names
            row.add_atom(self.build_error(Message("unexpected-hash"), start))
        else:
            is_prose = text.isascii() and text[0].isalpha()
            row.add_atom(TexAtom(AtomKind.TEXT if is_prose else AtomKind.SIGN, " ".join(text.split()), start, end))

    def add_number(self, row: _RowBuilder, text: str, start: int, end: int) -> None:
        """Outside brackets, the comma of 1,250 or of 2,5 + x would otherwise end a formula inside a number."""
        if self.depth == 1 and not row.brackets and len(row.atoms) > 1 and row.atoms[-1].is_sign(","):
            previous = row.atoms[-2]
            is_number = previous.kind in (AtomKind.NUMBER, AtomKind.ERROR)  # an error follows 1,000 in 1,000,000
            is_adjacent = is_number and not previous.scripts and previous.end + 1 == start
            if is_adjacent and (len(text.partition(".")[0]) == 3 or self.peek_token() in _NUMBER_FOLLOWERS):
                row.atoms[-2:] = [self.build_error(Message("ambiguous-comma-in-number"), previous.start)]
                return
        row.add_atom(_build_number(text, row.font, start, end))

    def add_letter(self, row: _RowBuilder, text: str, start: int, end: int) -> None:
        font, last = row.font, row.atoms[-1] if row.atoms else None
        if font == UPRIGHT and len(text) == 1:
            if last and last.kind is AtomKind.WORD and not last.scripts and last.end == start:
                last.text, last.end = last.text + text, end
            else:
                row.add_atom(TexAtom(AtomKind.WORD, text, start, end))
            return
        font = r"\boldsymbol" if font == BOLD and len(text) > 1 else font
        row.add_atom(TexAtom(AtomKind.LETTER, f"{font}{{{text}}}" if font else text, start, end))

    def add_script(self, row: _RowBuilder, text: str, start: int, end: int) -> None:
        follows_brace = self.tokens[self.index - 2][0] == "}"
        atoms = [TexAtom(AtomKind.SIGN, text, start, end)] if text == "'" else self.parse_argument("")
        sign, last = "_" if text == "_" else "^", row.atoms[-1] if row.atoms else None
        if last is None or last.kind is AtomKind.LAYOUT or row.brackets[-1:] == [len(row.atoms) - 1]:
            error = self.build_error(Message("script-without-base", script=text), start)
            row.add_atom(atoms[0] if text == "'" else error)
        elif last.is_sign(*_UNSCRIPTABLE):
            row.atoms[-1] = self.build_error(Message("unsupported-script-base", base=last.text), last.start)
        elif last.is_sign(*_MARKABLE):
            source = self.text[end : self.end_offset] if text != "'" and self.end_offset > end else self.text[start:end]
            row.atoms[-1] = self.mark_relation(last, atoms, source, is_stacked=False)
        elif text != "'" and not follows_brace and to_latex(last.get_script(sign)).strip("'"):
            row.add_atom(self.build_error(Message("double-script", script=text), start))
        elif atoms:
            last.scripts, last.end = (*last.scripts, Script(sign, atoms)), self.end_offset
            check_nesting(self.depth + len(last.scripts))

    def mark_relation(self, sign: TexAtom, mark: list[TexAtom], source: str, is_stacked: bool) -> TexAtom:
        """Return the relation `sign` with `mark`, whose LaTeX is `source`, on it."""
        if not is_justification(source, sign.text, is_stacked, self.text):
            sign = replace(sign, text=MARKED_RELATION, parts=(mark, [sign]))
        return replace(sign, end=self.end_offset, annotation=f"{sign.annotation} {source}".strip())

    def close_bracket(self, row: _RowBuilder, text: str, start: int, end: int) -> None:
        if not row.brackets:
            row.add_atom(self.build_error(Message("unmatched-delimiter", delimiter=text), start))
            return
        first = row.brackets.pop()
        content = row.pop_atoms(first + 1)
        group = row.atoms[first]
        group.kind, group.parts, group.closing, group.end = AtomKind.DELIMITED, (content,), text, end
        row.is_spaced, row.space_width = False, 0

    def close_brace(self, row: _RowBuilder, start: int) -> None:
        if not row.braces:
            row.add_atom(self.build_error(Message("unmatched-delimiter", delimiter="}"), start))
            return
        first, row.font = row.braces.pop()
        if any(atom.text in _INFIX for atom in row.atoms[first:]):
            content = _resolve_infix(row.pop_atoms(first))
            row.atoms += content

    def add_bar(self, row: _RowBuilder, text: str, side: str, start: int, end: int) -> None:
        text, side = spellings.SIDED_BARS.get(text, (text, side))
        row.has_bars = True
        row.add_atom(TexAtom(AtomKind.SIGN, text, start, end, closing=side))

    def parse_delimiter(self, row: _RowBuilder, size: str, start: int) -> None:
        """Parse the delimiter after a sizing command such as \\left or \\big."""
        side = {r"\left": "l", r"\right": "r", r"\middle": "m"}.get(size, size[-1].strip("g"))
        text = self.peek_token()
        if not text or (text not in (".", "<", ">", *BARS) and text not in CLOSING_DELIMITERS):
            return
        self.index += 1
        if text in BARS or (text == "." and side == "l"):
            self.add_bar(row, NULL_OPENING if text == "." else text, side, start, self.end_offset)
        elif text == "." and row.brackets[-1:] == [len(row.atoms) - 2] and row.atoms[-1].kind is AtomKind.TABLE:
            if row.atoms[-2].text == r"\{" and not row.atoms[-1].scripts:
                opening, table = row.pop_atoms(row.brackets.pop())
                row.add_atom(TexAtom(AtomKind.TABLE, "cases", opening.start, self.end_offset, table.parts))
        elif text != ".":
            self.parse_token(row, {"<": r"\langle", ">": r"\rangle"}.get(text, text), start, self.end_offset)

    def parse_command(self, row: _RowBuilder, text: str, start: int, end: int) -> None:
        if text in spellings.SIZE_COMMANDS:
            self.parse_delimiter(row, text, start)
        elif text in spellings.FONTS:
            self.accept_token("*")
            self.splice_atoms(row, _merge_calligraphic(self.parse_argument(spellings.FONTS[text])), start)
        elif text in (r"\frac", r"\binom", r"\substack"):
            parts = tuple(self.parse_argument(row.font) for _ in range(1 if text == r"\substack" else 2))
            row.add_atom(TexAtom(AtomKind.COMMAND, text, start, self.end_offset, parts))
        elif text in spellings.ACCENTS:
            self.add_accent(row, text, start)
        elif text in spellings.OPERATOR_NAMES:
            self.parse_operator_name(row, text, start, end)
        elif text in spellings.UPRIGHT_LETTERS:
            row.add_atom(TexAtom(AtomKind.WORD, spellings.UPRIGHT_LETTERS[text], start, end))
        elif text in spellings.TEXT_COMMANDS:
            self.parse_text(row, start)
        elif text in (r"\sqrt", "√"):
            self.parse_root(row, text, start)
        elif text in spellings.FONT_SWITCHES:
            row.font = spellings.FONT_SWITCHES[text]
        elif text in spellings.IGNORED_ARGUMENT_COMMANDS:
            self.parse_raw_argument()
        elif text in (r"\overset", r"\underset"):
            self.parse_stacked(row, text, start)
        elif text in (r"\underbrace", r"\overbrace"):
            self.add_brace(row, text, start)
        elif text in (r"\cancel", r"\bcancel"):
            content = self.parse_argument(row.font)
            if any(atom.is_sign(*RELATIONS) for atom in content):
                content = [self.build_error(Message("unsupported-relation-command", command=text), start)]
            elif self.peek_token() == "^" or (
                self.peek_token() == "_" and content and content[-1].kind is AtomKind.NUMBER
            ):
                content = [self.build_error(Message("ambiguous-cancel-script", command=text), start)]
            self.splice_atoms(row, content, start)
        elif text == r"\boxed" and self.is_group_scripted():
            row.add_atom(self.build_error(Message("ambiguous-boxed-script"), start))
        elif text == r"\doteq":  # a definition for some authors, and an approximation for others
            dot, equals = (TexAtom(AtomKind.SIGN, sign, start, end) for sign in (r"\cdot", "="))
            row.add_atom(self.mark_relation(equals, [dot], dot.text, is_stacked=True))
        elif text == r"\hspace":
            width = _WIDTH.fullmatch(self.parse_raw_argument())
            mu = float(width[1]) * spellings.UNIT_WIDTHS.get(width[2], 1) if width else _SEPARATING_WIDTH
            if mu > 0:
                row.add_space(mu, start, self.end_offset)
        elif text in (r"\begin", r"\end"):
            self.parse_environment(row, text, start)
        elif text in _DELIMITER_COMMANDS:
            bar, inner = _DELIMITER_COMMANDS[text], self.parse_argument(row.font)
            row.add_atom(TexAtom(AtomKind.DELIMITED, bar, start, self.end_offset, (inner,), closing=bar))
        elif text in (r"\displaybreak", r"\pagebreak"):
            if self.accept_token("["):
                self.parse_row("", "]")
        elif text == r"\not" and self.accept_token("="):
            row.add_atom(TexAtom(AtomKind.SIGN, r"\ne", start, self.end_offset))
        elif not (text in spellings.INVISIBLE or (text in spellings.END_OF_PROOF and self.is_at_row_end())):
            row.add_atom(TexAtom(AtomKind.SIGN, text, start, end))

    def is_group_scripted(self) -> bool:
        """Whether the next token opens a group in braces that a script follows."""
        depth = 0
        for index in range(self.index, min(self.index + _MAX_GROUP_LOOKAHEAD, len(self.tokens) - 1)):
            depth += (self.tokens[index][0] == "{") - (self.tokens[index][0] == "}")
            if depth <= 0:
                return index > self.index and self.tokens[index + 1][0] in ("^", "_", "'")
        return False

    def is_at_row_end(self) -> bool:
        following = (text for text, _, _ in self.tokens[self.index : self.index + 8] if text not in ("}", "."))
        return next(following, "") in (
            "",
            "\\\\",
            r"\end",
            *spellings.IGNORED_ARGUMENT_COMMANDS,
            r"\nonumber",
            r"\notag",
        )

    def add_accent(self, row: _RowBuilder, accent: str, start: int) -> None:
        content = self.parse_argument(row.font)
        if len(content) == 1 and content[0].is_sign(*_MARKABLE):
            mark = TexAtom(AtomKind.SIGN, accent, start, start)
            self.splice_atoms(row, [self.mark_relation(content[0], [mark], accent, is_stacked=True)], start)
            return
        previous = row.atoms[-1] if row.atoms and row.atoms[-1].end == start else None
        if previous and content and content[0].kind is AtomKind.NUMBER and accent != r"\vec":
            if previous.is_sign(".") or (previous.kind is AtomKind.NUMBER and "." in previous.text):
                row.atoms[-1] = self.build_error(Message("repeating-decimal"), previous.start)
                return
        row.add_atom(_build_accent(accent, content, start, self.end_offset))

    def add_brace(self, row: _RowBuilder, command: str, start: int) -> None:
        """The label of an \\underbrace or an \\overbrace is a comment, unless it may count the terms of an ellipsis."""
        content = self.parse_argument(row.font)
        self.splice_atoms(row, content, start)
        if self.accept_token("_" if command == r"\underbrace" else "^"):
            if self.peek_token() == "{":
                self.parse_raw_argument()
            else:
                self.parse_argument("")
            if content and content[-1].is_sign(r"\dots"):
                row.atoms[-1] = self.build_error(Message("brace-label-on-ellipsis"), start)

    def parse_operator_name(self, row: _RowBuilder, text: str, start: int, end: int) -> None:
        row.add_atom(TexAtom(AtomKind.WORD, text[1:], start, end))
        if text in (r"\exp", r"\log", r"\ln") and self.accept_token("{"):
            content = self.parse_row(row.font, "}")
            if any(atom.is_sign("+", "-") for atom in content[1:]):
                content = [self.build_error(Message("invisible-argument-braces", command=text), end)]
            row.atoms += content

    def parse_text(self, row: _RowBuilder, start: int) -> None:
        """Parse the argument of \\text. Punctuation in it, such as a leading comma, becomes a sign."""
        words = " ".join(re.sub(r"\\[ ,;]|~", " ", self.parse_raw_argument()).split())
        if words[:1] in (",", ";"):
            row.add_atom(TexAtom(AtomKind.SIGN, words[0], start, start))
            words = words[1:].strip()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", words):
            row.add_atom(_build_number(words, "", start, self.end_offset))
        elif words in ("=", "+", "-", "."):
            row.add_atom(TexAtom(AtomKind.SIGN, words, start, self.end_offset))
        elif words.isascii() and words.isalpha():
            row.add_atom(TexAtom(AtomKind.WORD, words, start, self.end_offset))
        elif words:  # the space distinguishes it from a command, a sign or a number
            row.add_atom(TexAtom(AtomKind.TEXT, words if words[0].isalpha() else f" {words}", start, self.end_offset))

    def splice_atoms(self, row: _RowBuilder, atoms: list[TexAtom], start: int) -> None:
        if atoms:
            atoms[0].start, atoms[-1].end = start, self.end_offset
            row.add_atom(atoms[0])
            row.atoms += atoms[1:]

    def parse_root(self, row: _RowBuilder, text: str, start: int) -> None:
        degree = [self.parse_row("", "]")] if text == r"\sqrt" and self.accept_token("[") else []
        if text == "√" and self.accept_token("("):
            content = self.parse_row(row.font, ")")
        else:
            is_integer = text == "√" and self.peek_token()[:1].isdigit()
            content = self.parse_row("", "", is_single=True) if is_integer else self.parse_argument(row.font)
        row.add_atom(TexAtom(AtomKind.COMMAND, r"\sqrt", start, self.end_offset, (content, *degree)))

    def parse_stacked(self, row: _RowBuilder, text: str, start: int) -> None:
        first = self.end_offset
        mark = self.parse_argument("")
        annotation = self.text[first : self.end_offset].strip().removeprefix("{").removesuffix("}")
        base = self.parse_argument(row.font)
        if base and base[-1].is_sign(*_MARKABLE):
            base[-1] = self.mark_relation(base[-1], mark, annotation, is_stacked=True)
        elif mark and base and base[-1].kind in (AtomKind.SIGN, AtomKind.WORD) and not base[-1].is_sign(*_UNSCRIPTABLE):
            base[-1].scripts += (Script("^" if text == r"\overset" else "_", mark),)
            base[-1].annotation = annotation
        elif mark:
            base = [self.build_error(Message("unsupported-stacked-base", command=text), start)]
        self.splice_atoms(row, base, start)

    def parse_environment(self, row: _RowBuilder, text: str, start: int) -> None:
        full_name = self.parse_raw_argument()
        name = full_name.rstrip("*")
        has_option = name in ("array", "aligned", "alignedat", "gathered") or full_name.endswith("matrix*")
        if text == r"\begin" and has_option and _ALIGNMENT.match(self.text, self.end_offset):
            self.index = min(self.index + 3, len(self.tokens))
        if text == r"\begin" and name in ("array", "alignat", "alignedat"):
            self.parse_raw_argument()
        if name in spellings.WRAPPERS:
            return
        if text == r"\end" or name not in (*spellings.MATRICES, "vmatrix", "cases", "dcases"):
            row.add_atom(self.build_error(Message("unsupported-math-environment", command=text), start))
            return
        cells = self.parse_row(row.font, r"\end")
        table = TexAtom(AtomKind.TABLE, "cases" if "cases" in name else "matrix", start, self.end_offset, (cells,))
        row.add_atom(
            TexAtom(AtomKind.DELIMITED, "|", start, table.end, ([table],), closing="|") if name == "vmatrix" else table
        )


def _build_number(text: str, font: str, start: int, end: int) -> TexAtom:
    if len(text) > MAX_DIGITS:
        raise LimitExceededError(Message("numeral-length-limit", limit=MAX_DIGITS))
    if text == "1" and font in (BOLD, r"\mathbb"):
        return TexAtom(AtomKind.LETTER, r"\mathbf{1}", start, end)
    if (numeral := normalize_numeral(text)) is None:
        return TexAtom(AtomKind.ERROR, Message("malformed-numeral", numeral=text), start, end)
    return TexAtom(AtomKind.NUMBER, numeral, start, end)


def _merge_calligraphic(atoms: list[TexAtom]) -> list[TexAtom]:
    """Bold letters side by side are a product, but calligraphic ones, as in \\mathcal{MN}, are a name."""
    letters = [_CALLIGRAPHIC.fullmatch(atom.text) for atom in atoms if not atom.scripts]
    if len(atoms) < 2 or len(letters) < len(atoms) or not all(letters):
        return atoms
    name = "".join(letter[1] for letter in letters if letter)
    return [TexAtom(AtomKind.LETTER, rf"\mathcal{{{name}}}", atoms[0].start, atoms[-1].end)]


def _build_accent(accent: str, content: list[TexAtom], start: int, end: int) -> TexAtom:
    """Move a subscript out of `accent`, but not a power: a mean of squares is not a squared mean."""
    scripts: tuple[Script, ...] = ()
    if any(atom.kind is AtomKind.ERROR for atom in content):
        return next(atom for atom in content if atom.kind is AtomKind.ERROR)
    if len(content) == 1 and content[0].kind is AtomKind.NUMBER and accent == r"\vec" and content[0].text in ("0", "1"):
        return replace(_build_number(content[0].text, BOLD, start, end), scripts=content[0].scripts)
    if len(content) == 1 and content[0].kind in (AtomKind.LETTER, AtomKind.WORD) and not content[0].get_script("^"):
        scripts, content[0].scripts = content[0].scripts, ()
    return TexAtom(AtomKind.LETTER, f"{accent}{{{to_latex(content)}}}", start, end, (content,), scripts)


def _resolve_infix(atoms: list[TexAtom]) -> list[TexAtom]:
    for index, atom in enumerate(atoms):
        if atom.text in _INFIX and atom.kind is AtomKind.SIGN:
            parts = (atoms[:index], atoms[index + 1 :])
            return [TexAtom(AtomKind.COMMAND, _INFIX[atom.text], atoms[0].start, atoms[-1].end, parts)]
    return atoms
