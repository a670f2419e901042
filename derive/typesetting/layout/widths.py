"""Estimates of the typeset size of a formula, in em, without running TeX."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from derive.terms.functions import OPERATOR_FUNCTIONS


class AtomRole(Enum):
    ORDINARY = auto()
    OPERATOR = auto()  # applies to what follows it
    BINARY = auto()
    RELATION = auto()
    COMMA = auto()
    OPENING = auto()
    CLOSING = auto()
    SPACE = auto()


@dataclass(frozen=True)
class LayoutAtom:
    """An unbreakable fragment of a formula, including its scripts."""

    text: str
    width: float
    role: AtomRole = AtomRole.ORDINARY
    height: float = 1.0


# Widths are those of Computer Modern, rounded up.
_WIDTH_GROUPS = {"ijl": 0.42, "cegorst": 0.49, "mw": 0.86, "IJS": 0.64, "HKMNWX": 0.98, ".!'|": 0.28, "/*": 0.5}
_WIDTHS = {character: width for characters, width in _WIDTH_GROUPS.items() for character in characters}
_TEXT_WIDTH_GROUPS = {" fijlrtI.,:;'()!-": 0.34, "mwMW%": 0.84}
_TEXT_WIDTHS = {character: width for characters, width in _TEXT_WIDTH_GROUPS.items() for character in characters}
_SPACES = {r"\,": 0.17, r"\;": 0.28, r"\ ": 0.34, r"\quad": 1.0, r"\qquad": 2.0, r"\!": 0.0}
_BINARY = {"+": 0.78, "-": 0.78, r"\cdot": 0.28, r"\times": 0.78, r"\cap": 0.67, r"\cup": 0.67, r"\setminus": 0.5}
_RELATIONS = {"=", "<", ">", r"\le", r"\ge", r"\ne", r"\sim", r"\approx", r"\mid", r"\iff", r"\implies"}
_RELATIONS |= {r"\prec", r"\preceq", r"\succ", r"\succeq"}
_OPENING = {"(": 0.39, "[": 0.28, r"\{": 0.5, r"\lvert": 0.28, r"\lVert": 0.5}
_CLOSING = {")": 0.39, "]": 0.28, r"\}": 0.5, r"\rvert": 0.28, r"\rVert": 0.5}
_SIZES = {r"\big": (0.1, 1.2), r"\bigg": (0.36, 2.4)}
_UPRIGHT = {r"\text", r"\mathrm", r"\operatorname"}
_BOLD = {r"\mathbf", r"\boldsymbol", r"\bm"}
_DECORATIONS = {r"\hat", r"\bar", r"\tilde", r"\vec", r"\widehat", r"\overline", r"\mathbb", r"\mathcal", r"\mathsf"}
_FUNCTIONS = {"\\" + name for name in (*OPERATOR_FUNCTIONS, "det", "Pr", "arg")}
_TOKEN = re.compile(r"\\(?:begin|end)\{[^{}]*\}|\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)
SCRIPT_SCALE = 0.82


def measure_width(formula: str) -> float:
    return sum(atom.width for atom in split_atoms(formula))


def measure_height(formula: str) -> float:
    return max((atom.height for atom in split_atoms(formula)), default=1.0)


def measure_text(text: str) -> float:
    return sum(_TEXT_WIDTHS.get(character, 0.76 if character.isupper() else 0.52) for character in text)


@lru_cache(maxsize=1024)
def split_atoms(formula: str, in_script: bool = False) -> tuple[LayoutAtom, ...]:
    """Return the atoms of `formula` in order. Their texts concatenate to `formula`."""
    scanner, atoms = _AtomScanner(formula, in_script), []
    while scanner.tokens:
        atoms.append(scanner.scan_atom())
    last = AtomRole.OPENING
    for index, atom in enumerate(atoms):
        if atom.role is AtomRole.BINARY and last not in (AtomRole.ORDINARY, AtomRole.CLOSING):
            atoms[index] = replace(atom, role=AtomRole.OPERATOR)  # a sign, not a subtraction
        elif atom.role in (AtomRole.BINARY, AtomRole.RELATION) and not in_script:
            atoms[index] = replace(atom, width=atom.width + (0.45 if atom.role is AtomRole.BINARY else 0.56))
        last = last if atom.role is AtomRole.SPACE else atom.role
    return tuple(atoms)


def split_fraction(atom: LayoutAtom) -> tuple[str, str] | None:
    """Return the numerator and denominator of `atom`, or None unless it is exactly one fraction."""
    scanner = _AtomScanner(atom.text, False)
    if scanner.consume_token() != r"\frac":
        return None
    parts = scanner.scan_argument(), scanner.scan_argument()
    return None if scanner.tokens else parts


def _measure_nested_height(formula: str) -> float:
    """Return the height of `formula` inside a fraction, where sums and fractions are in text style."""
    return measure_height(formula) if r"\begin" in formula else min(measure_height(formula), 1.5)


class _AtomScanner:
    def __init__(self, formula: str, in_script: bool) -> None:
        self.tokens: list[str] = _TOKEN.findall(formula)[::-1]
        self.consumed: list[str] = []
        self.in_script = in_script

    def consume_token(self) -> str:
        self.consumed.append(self.tokens.pop() if self.tokens else "")
        return self.consumed[-1]

    def scan_group(self, opening: str, closing: str) -> str:
        """Consume tokens through the `closing` that matches the `opening` just consumed. Return the text between."""
        start, depth = len(self.consumed), 1
        while self.tokens and depth:
            name = re.sub(r"(?<=[a-z])\{.*", "", self.consume_token())
            depth += (name == opening) - (name == closing)
        return "".join(self.consumed[start:-1])

    def scan_argument(self) -> str:
        token = self.consume_token()
        return self.scan_group("{", "}") if token == "{" else self.scan_argument() if token.isspace() else token

    def scan_atom(self) -> LayoutAtom:
        self.consumed = []
        nucleus = self.scan_nucleus(self.consume_token())
        scripts = 0.0
        while self.tokens and self.tokens[-1] in ("^", "_"):
            self.consume_token()
            scripts = max(
                scripts, SCRIPT_SCALE * sum(atom.width for atom in split_atoms(self.scan_argument(), True)) + 0.05
            )
        has_limits = self.consumed[0] in (r"\sum", r"\prod")
        total = max(nucleus.width, scripts + 0.34) if has_limits else nucleus.width + scripts
        return LayoutAtom("".join(self.consumed), total, nucleus.role, max(nucleus.height, 1.2 if scripts else 1.0))

    def scan_nucleus(self, token: str) -> LayoutAtom:
        if token.isspace() or token in _SPACES:
            return LayoutAtom(token, _SPACES.get(token, 0.0), AtomRole.SPACE)
        for table, role in ((_BINARY, AtomRole.BINARY), (_OPENING, AtomRole.OPENING), (_CLOSING, AtomRole.CLOSING)):
            if token in table:
                return LayoutAtom(token, table[token], role)
        if token in _RELATIONS:
            return LayoutAtom(token, 2.4 if token in (r"\iff", r"\implies") else 0.78, AtomRole.RELATION)
        if token == ",":
            return LayoutAtom(token, 0.45, AtomRole.COMMA)
        if token[:-1] in _SIZES:
            extra, total_height = _SIZES[token[:-1]]
            bracket = self.scan_nucleus(self.consume_token())
            return LayoutAtom(token, bracket.width + extra, bracket.role, total_height)
        if token == "{" or token in _DECORATIONS or token in _BOLD:
            inner = self.scan_group("{", "}") if token == "{" else self.scan_argument()
            return LayoutAtom(
                token, measure_width(inner) * (1.15 if token in _BOLD else 1), height=measure_height(inner)
            )
        if token.startswith("\\"):
            return self.scan_command(token)
        return LayoutAtom(token, 0.5 if token.isdigit() else _WIDTHS.get(token, 0.81 if token.isupper() else 0.57))

    def scan_command(self, token: str) -> LayoutAtom:
        if token in _UPRIGHT or token in _FUNCTIONS:
            word = self.scan_argument() if token in _UPRIGHT else token[1:]
            return LayoutAtom(token, measure_text(word) + 0.2, AtomRole.OPERATOR)
        if token in (r"\frac", r"\tfrac", r"\binom"):
            numerator, denominator = self.scan_argument(), self.scan_argument()
            total_width = max(measure_width(numerator), measure_width(denominator)) + (
                1.5 if token == r"\binom" else 0.24
            )
            if token == r"\tfrac":
                return LayoutAtom(token, total_width * SCRIPT_SCALE, height=1.2)
            is_derivative = numerator in (r"\partial", "d", r"\mathrm{d}")
            return LayoutAtom(
                token,
                total_width,
                AtomRole.OPERATOR if is_derivative else AtomRole.ORDINARY,
                _measure_nested_height(numerator) + _measure_nested_height(denominator) + 0.2,
            )
        if token == r"\sqrt":
            inner = self.scan_argument()
            return LayoutAtom(token, measure_width(inner) + 1.0, height=measure_height(inner) + 0.2)
        if token in (r"\sum", r"\prod", r"\int"):
            return LayoutAtom(token, 1.2 if token == r"\int" else 1.78, AtomRole.OPERATOR, 3.0)
        if token == r"\left":
            self.consume_token()
            inner = self.scan_group(r"\left", r"\right")
            self.consume_token()
            return LayoutAtom(token, measure_width(inner) + 2.0, height=measure_height(inner))
        if token == r"\substack":
            return self.measure_grid(self.scan_argument(), 0.0)
        if token.startswith(r"\begin"):
            return self.measure_grid(self.scan_group(r"\begin", r"\end"), 2.0 if "matrix" in token else 0.0)
        if token == r"\nabla":
            return LayoutAtom(token, 0.84, AtomRole.OPERATOR)
        return LayoutAtom(
            token, 1.4 if token.endswith("dots") else 0.8 if token[1:2].isupper() or token == r"\top" else 0.64
        )

    def measure_grid(self, body: str, delimiter_width: float) -> LayoutAtom:
        rows: list[list[str]] = [[""]]
        for atom in split_atoms(body):
            if atom.text == r"\\":
                rows.append([""])
            elif atom.text == "&":
                rows[-1].append("")
            else:
                rows[-1][-1] += atom.text
        columns = [max(measure_width(row[j]) for row in rows if j < len(row)) for j in range(max(map(len, rows)))]
        total_height = sum(max(map(measure_height, row)) + 0.25 for row in rows)
        return LayoutAtom(body, sum(columns) + len(columns) - 1 + delimiter_width, height=total_height)
