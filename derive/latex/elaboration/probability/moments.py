"""Expectations, variances, probabilities and indicators, with their conditions."""

from __future__ import annotations

from itertools import pairwise

from derive.latex.elaboration.algebra import products
from derive.latex.elaboration.algebra.scripts import apply_scripts
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import AtomCursor, get_superscripts, has_sign, starts_factor, strip_scripts
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.names.applications import get_bracket_content
from derive.latex.elaboration.names.vocabulary import EXPECTATIONS, MOMENTS, PROBABILITIES, is_operator
from derive.latex.elaboration.patterns import get_stem, is_name, split_subscript, to_plain_text
from derive.latex.elaboration.placeholders import build_opaque_application, build_opaque_term
from derive.latex.elaboration.probability import events
from derive.latex.elaboration.probability.events import BARS, elaborate_conditions, split_at_bars
from derive.latex.elaboration.probability.measures import UnsupportedMeasureError, apply_subscript
from derive.latex.elaboration.values import require_value
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import AtomKind, TexAtom, split_atoms
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import Relation
from derive.terms.substitution import is_random

_VARIANCES = ("V", r"\mathbb{V}", r"\mathbf{V}")
_INDICATORS = ("I", r"\mathbf{1}", r"\mathbb{I}", r"\mathbf{I}", r"\chi", "Ind")


def is_event_probability(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> bool:
    """Return whether `atom` is a p or P before an event. A number cannot multiply one, so declarations are ignored."""
    bracket = cursor.peek_bracket() if atom.text in PROBABILITIES else None
    return bracket is not None and events.is_event_syntax(elaborator, split_atoms(bracket.parts[0], BARS)[0])


def elaborate_probability(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    bracket = cursor.take_atom()
    try:
        argument_atoms, given = _split_conditions(elaborator, bracket)
        term = t.Probability(events.elaborate_event(elaborator, argument_atoms, bracket.start), given)
    except ParseError as error:
        return build_opaque_application(elaborator, atom, bracket, error)
    return _apply_moment_scripts(elaborator, term, atom, bracket)


def elaborate_moment(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    word, bracket = atom.text.lower() if atom.kind is AtomKind.WORD else "", cursor.peek_bracket()
    if atom.text == r"\rho" and bracket and has_sign(bracket.parts[0], ",") and not elaborator.scope.infer:
        word = "corr"
    if atom.text in _INDICATORS and (term := elaborate_indicator(elaborator, cursor, atom)) is not None:
        return term
    if word in ("pr", "prob") and bracket and not elaborator.scope.infer:
        return elaborate_probability(elaborator, cursor, atom)
    is_mean = atom.text in EXPECTATIONS
    if not (is_mean or atom.text in _VARIANCES or word in MOMENTS):
        return None
    if bracket is None:
        is_letter = atom.kind is AtomKind.LETTER and not atom.text.startswith(r"\mathbb")
        return (
            None
            if is_letter or word not in ("e", "var") and not is_mean
            else elaborate_unbracketed_moment(elaborator, cursor, atom)
        )
    if atom.text in ("V", r"\mathbf{V}") and (atom.scripts or (elaborator.scope.infer and bracket.scripts)):
        return None
    cursor.take_atom()
    with elaborator.enter_expectation():
        argument_atoms, given = _split_conditions(elaborator, bracket)
        fragments = split_atoms(argument_atoms, [","])
        if len(fragments) > (2 if word in ("cov", "corr", "cor") else 1):
            raise ParseError(Message("too-many-moment-arguments", operator=atom.text), bracket.start)
        arguments = [elaborator.elaborate_value(fragment, bracket.start) for fragment in fragments]
    if is_mean:
        if _is_grouping_bracket(elaborator, bracket):
            cursor.index -= 1
            return elaborate_unbracketed_moment(elaborator, cursor, atom)
        _check_argument_extent(elaborator, cursor, bracket, arguments[0])
        term = t.Expectation(arguments[0], given)
    elif word in ("corr", "cor"):
        if len(arguments) != 2:
            raise ParseError(
                Message("wrong-argument-count", function=atom.text, expected=2, actual=len(arguments)), bracket.start
            )
        deviations = t.Mul(tuple(t.Call("sqrt", (t.Variance(argument, given),)) for argument in arguments))
        term = (
            t.Div(t.Covariance(arguments[0], arguments[1], given), deviations) if given else t.Correlation(*arguments)
        )
    else:
        term = t.Covariance(arguments[0], arguments[1], given) if arguments[1:] else t.Variance(arguments[0], given)
    return _apply_moment_scripts(elaborator, term, atom, bracket, is_root=word in ("sd", "std"))


def _is_grouping_bracket(elaborator: Elaborator, bracket: TexAtom) -> bool:
    """Return whether the parentheses only group, as in E(X - EX)^2, where the inner E has no parentheses."""
    content = bracket.parts[0]
    if bracket.text != "(" or not to_plain_text(bracket.get_script("^")).isdigit() or has_sign(content, *BARS):
        return False
    inner = [after for previous, after in pairwise(content) if previous.text in EXPECTATIONS]
    return has_sign(content[1:], "-") and bool(inner) and not any(atom.is_delimited("(") for atom in inner)


def _check_argument_extent(elaborator: Elaborator, cursor: AtomCursor, bracket: TexAtom, body: t.Term) -> None:
    """Reject E(X - m)^2 and E(X - m)(Y - n), which older texts write for the mean of the square or product."""
    if bracket.text != "(" or not isinstance(body, t.Add) or has_sign(bracket.parts[0], *BARS):
        return
    power, following = to_plain_text(bracket.get_script("^")), cursor.peek_bracket("(")
    if power.isdigit():
        raise AmbiguousNotationError(Message("ambiguous-expectation-power"), bracket.start)
    if following and not following.is_spaced and not elaborator.scope.infer:
        if is_random(elaborator.elaborate_term(get_bracket_content(following), following.start)):
            raise AmbiguousNotationError(Message("ambiguous-expectation-scope"), following.start)


def elaborate_unbracketed_moment(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    """Elaborate E XY as the mean of the product, which ends at the next operator."""
    with elaborator.enter_expectation():
        factors = products.elaborate_factors(
            elaborator, cursor, lambda lookahead: bool(lookahead) or is_operator(elaborator, cursor, 0)
        )
    ambiguous = [factor.atom for factor in factors[1:] if factor.atom.is_spaced]
    following = cursor.peek_atom()
    if following and following.is_sign(r"\cdot", r"\times", "*", "/"):
        following = cursor.peek_atom(1)
    is_moment = following and (following.text in EXPECTATIONS or following.text.lower() in MOMENTS)
    if following and starts_factor(following) and not is_moment:
        ambiguous.append(following)
    if ambiguous:
        raise AmbiguousNotationError(Message("ambiguous-argument-extent", operator=atom.text), ambiguous[0].start)
    body = require_value(products.multiply_factors(elaborator, factors), atom.start)
    return _apply_moment_scripts(
        elaborator, t.Expectation(body) if atom.text in EXPECTATIONS else t.Variance(body), atom, None
    )


def elaborate_angle_mean(elaborator: Elaborator, bracket: TexAtom) -> t.Term:
    with elaborator.enter_expectation():
        body = elaborator.elaborate_value(get_bracket_content(bracket), bracket.start)
    if not elaborator.scope.infer and not is_random(body):
        raise AmbiguousNotationError(Message("unsupported-angle-brackets"), bracket.start)
    return _apply_moment_scripts(elaborator, t.Expectation(body), bracket, None)


def _split_conditions(elaborator: Elaborator, bracket: TexAtom) -> tuple[list[TexAtom], tuple[t.Term, ...]]:
    argument_atoms, *after = split_at_bars(get_bracket_content(bracket))
    if len(after) > 1:
        raise ParseError(Message("unpaired-bars"), bracket.start)
    return argument_atoms, elaborate_conditions(elaborator, after[0], bracket.start) if after else ()


def _apply_moment_scripts(
    elaborator: Elaborator, term: t.Term, atom: TexAtom, bracket: TexAtom | None, is_root: bool = False
) -> t.Term:
    """Apply the scripts of the operator `atom`, and those of its argument's `bracket`, to the moment `term`."""
    superscripts, power = get_superscripts(atom), to_plain_text(atom.get_script("^"))
    if superscripts and atom.kind is not AtomKind.DELIMITED and (not power.isdigit() or power in ("0", "1")):
        raise AmbiguousNotationError(Message("unsupported-superscript", operator=atom.text), atom.start)
    subscript, outer_scripts = atom.get_script("_"), bracket.scripts if bracket else ()
    source = [strip_scripts(atom, "_"), strip_scripts(bracket)] if bracket else [strip_scripts(atom, "_")]
    if bracket and elaborator.scope.infer and not subscript and any(part.parts for part in bracket.get_script("_")):
        subscript, outer_scripts = bracket.get_script("_"), tuple(get_superscripts(bracket))  # as in E[x]_{p(x)}
        source = [strip_scripts(atom), strip_scripts(bracket, "_")]
    try:
        term = apply_subscript(elaborator, term, subscript, atom)
        term = t.Call("sqrt", (term,)) if is_root else term
    except UnsupportedMeasureError:
        if elaborator.scope.infer is None or source[-1].kind is not AtomKind.DELIMITED:
            raise
        term = build_opaque_term(elaborator, source)
    return apply_scripts(elaborator, term, [*superscripts, *outer_scripts], atom)


def elaborate_indicator(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    """Elaborate 1{A}, I(X > 0), 1_A or 1_{[a, b]}(x), or return None."""
    subscript, bracket = atom.get_script("_"), cursor.peek_bracket()
    if events.is_event_syntax(elaborator, subscript):
        if not (bracket and bracket.text == "(" and not bracket.is_spaced and _is_argument_list(bracket)):
            event = events.elaborate_event(elaborator, subscript, atom.start)
            return apply_scripts(elaborator, t.Indicator(event), get_superscripts(atom), atom)
        term = build_opaque_term(
            elaborator, [atom, strip_scripts(cursor.take_atom())], Message("ambiguous-indicator-bracket")
        )
    elif bracket and _is_interval(subscript) and not atom.get_script("^"):
        argument = elaborator.elaborate_value(get_bracket_content(cursor.take_atom()), bracket.start)
        term = t.Indicator(events.elaborate_membership(elaborator, argument, subscript[0]))
    elif (
        bracket
        and not atom.scripts
        and (
            (bracket.text == r"\{" and atom.kind is not AtomKind.NUMBER)
            or events.is_event_syntax(elaborator, bracket.parts[0])
        )
    ):
        try:
            term = t.Indicator(
                events.elaborate_event(elaborator, get_bracket_content(cursor.take_atom()), bracket.start)
            )
        except ParseError as error:
            return build_opaque_application(elaborator, atom, bracket, error)
    else:
        return None
    return apply_scripts(elaborator, term, bracket.scripts, bracket)


def _is_interval(atoms: list[TexAtom]) -> bool:
    return len(atoms) == 1 and atoms[0].is_delimited("(", "[") and has_sign(atoms[0].parts[0], ",")


def _is_argument_list(bracket: TexAtom) -> bool:
    """Return whether `bracket` holds only names, which need no brackets as a factor."""
    return all(map(is_name, split_atoms(bracket.parts[0], [","])))


def elaborate_kronecker_delta(elaborator: Elaborator, atom: TexAtom) -> t.Term | None:
    fragments = split_subscript(atom.get_script("_"), 2)
    if (
        not fragments
        or indices.find_candidates(elaborator, get_stem([atom]))
        or not all(indices.may_be_index(elaborator, fragment) for fragment in fragments)
    ):
        return None
    left, right = (elaborator.elaborate_value(fragment, atom.start, "index") for fragment in fragments)
    return apply_scripts(elaborator, t.Indicator(Relation("=", left, right)), get_superscripts(atom), atom)
