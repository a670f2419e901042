"""The tables of built-in names."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from derive.latex.elaboration.algebra.scripts import TRANSPOSES, build_positive_part
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import AtomCursor, strip_scripts
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.patterns import to_plain_text
from derive.latex.syntax import AtomKind, TexAtom
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS


def _make_call_builder(name: str) -> Callable[[t.Term], t.Term]:
    return lambda argument: t.Call(name, (argument,))


def _build_logistic(argument: t.Term) -> t.Term:
    return t.Div(t.ONE, t.ONE + t.Call("exp", (t.Neg(argument),)))


SCALAR_FUNCTIONS: dict[str, Callable[[t.Term], t.Term]] = {
    **{word: _make_call_builder(name) for name, function in FUNCTIONS.items() for word in function.spellings},
    "sec": lambda argument: t.Div(t.ONE, t.Call("cos", (argument,))),
    "csc": lambda argument: t.Div(t.ONE, t.Call("sin", (argument,))),
    "cot": lambda argument: t.Div(t.Call("cos", (argument,)), t.Call("sin", (argument,))),
    "cosh": lambda argument: t.Div(t.Call("exp", (argument,)) + t.Call("exp", (t.Neg(argument),)), t.TWO),
    "sinh": lambda argument: t.Div(t.Call("exp", (argument,)) - t.Call("exp", (t.Neg(argument),)), t.TWO),
    "logit": lambda argument: t.Call("log", (t.Div(argument, t.ONE - argument),)),
    "sigmoid": _build_logistic,
    "expit": _build_logistic,
    "softplus": lambda argument: t.Call("log", (t.ONE + t.Call("exp", (argument,)),)),
    "relu": build_positive_part,
}
MATRIX_FUNCTIONS: dict[str, Callable[[t.Term], t.Term]] = {
    "tr": t.Trace,
    "trace": t.Trace,
    "det": t.Det,
    "logdet": lambda argument: t.Call("log", (t.Det(argument),)),
}
TRIGONOMETRIC = frozenset("sec csc cot sinh cosh".split()).union(
    *[function.spellings for function in FUNCTIONS.values() if function.is_trigonometric]
)
LIMITS = frozenset("lim limsup liminf arg argmax argmin sup inf".split())
EXPECTATIONS = ("E", r"\mathbb{E}", r"\mathbf{E}", r"\mathcal{E}")
PROBABILITIES = ("P", "p", "Pr", r"\mathbb{P}", r"\mathbf{P}", "Prob", "pr")
MOMENTS = ("var", "cov", "corr", "cor", "sd", "std")
_FONT = re.compile(r"\\math(?:bb|bf)\{(\w)\}")
BUILTIN_NAMES = frozenset(
    (*SCALAR_FUNCTIONS, *MATRIX_FUNCTIONS, *MOMENTS, "pr", "prob", "max", "min", "diag", "row", "col")
)


def match_builtin_name(elaborator: Elaborator, run: Sequence[TexAtom], cursor: AtomCursor | None) -> TexAtom | None:
    r"""Return the built-in name that `run` spells, such as log or \mathbb{V}ar, or None. Advance `cursor`, if given."""
    text = _FONT.sub(r"\1", "".join([atom.text for atom in run]))
    if text.lower() not in BUILTIN_NAMES or text[1:] != text[1:].lower() and text not in ("SD", "VAR", "COV", "ReLU"):
        return None
    if not elaborator.scope.infer and all(
        indices.lookup_name(elaborator, strip_scripts(atom)) is not None for atom in run
    ):
        return None
    if cursor:
        cursor.index += len(run) - 1
    return replace(run[-1], kind=AtomKind.WORD, text=text, start=run[0].start)


def is_operator(elaborator: Elaborator, cursor: AtomCursor, lookahead: int) -> bool:
    """Return whether an operator or a function begins at `lookahead`. Either ends an unbracketed argument."""
    atom, following = cursor.peek_atom(lookahead), cursor.peek_atom(lookahead + 1)
    if atom is None or atom.kind is AtomKind.SIGN:
        return True
    if atom.kind not in (AtomKind.WORD, AtomKind.LETTER) or indices.lookup_name(elaborator, atom) is not None:
        return False
    if atom.text in (r"\Gamma", "P", r"\mathbb{P}"):
        return following is not None and following.kind is AtomKind.DELIMITED
    return atom.text.lower() in BUILTIN_NAMES or atom.text in EXPECTATIONS


def is_decoration(elaborator: Elaborator, superscript: Sequence[TexAtom]) -> bool:
    r"""Return whether `superscript` begins with a part of a name, as in y^*, x^{(i)} and \beta^\mathrm{OLS}."""
    first = superscript[0]
    if first.kind in (AtomKind.WORD, AtomKind.TEXT):
        return (
            len(first.text) > 1
            and first.text.lower() not in BUILTIN_NAMES
            and indices.lookup_name(elaborator, first) is None
        )
    is_label = (
        first.is_delimited("(", "[") and len(first.parts[0]) == 1 and not (first.scripts or first.parts[0][0].scripts)
    )
    return first.is_sign("*", r"\star", r"\circ") or (
        is_label and to_plain_text(superscript[1:]) in ("", "2", *TRANSPOSES)
    )
