"""Name resolution: declared, built-in and inferred names, in that order of precedence."""

from __future__ import annotations

from dataclasses import replace

from derive.latex.elaboration import inference
from derive.latex.elaboration.algebra.scripts import apply_scripts
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import (
    AtomCursor,
    build_parse_error,
    get_superscripts,
    starts_factor,
    strip_scripts,
)
from derive.latex.elaboration.names import applications, builtins, indices
from derive.latex.elaboration.names.vocabulary import EXPECTATIONS, is_decoration, match_builtin_name
from derive.latex.elaboration.patterns import (
    Declaration,
    NameMatch,
    Stem,
    compile_pattern,
    get_family_name,
    get_name_key,
    get_stem,
    match_pattern,
    split_subscript,
    to_plain_text,
)
from derive.latex.elaboration.probability import events, moments
from derive.latex.elaboration.values import classify_shape, is_integer_name, walk_explicit_terms
from derive.latex.errors import UndeclaredSymbolError
from derive.latex.syntax import AtomKind, Script, TexAtom
from derive.terms import tree as t
from derive.terms.names import build_generic_use, is_function
from derive.terms.statements import is_event
from derive.terms.substitution import MOMENT_TYPES

_MAX_NAME_LENGTH = 24
_BUILTIN_SIZE_NAMES = ("I", "E")  # built-in names that are ordinary names in the role "size"
_WILDCARDS = (r"\cdot", r"\bullet", ":", "*", ".")  # as in X_{i \cdot}, a row
_STANDARD_DEVIATIONS = ("s", "S", r"\sigma", r"\hat{\sigma}")  # conventionally the positive roots of their squares
_VARIANTS = {r"\epsilon": r"\varepsilon", r"\phi": r"\varphi", r"\theta": r"\vartheta", r"\rho": r"\varrho"}
_VARIANTS |= {variant: letter for letter, variant in _VARIANTS.items()}


def elaborate_name(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    """Elaborate the name that begins with `atom`, which `cursor` has just consumed."""
    if moments.is_event_probability(elaborator, cursor, atom):
        return moments.elaborate_probability(elaborator, cursor, atom)
    run = _collect_adjacent_letters(cursor, atom)
    is_mean = atom.text in EXPECTATIONS and cursor.peek_bracket("[")  # an event E cannot multiply a bracket
    declaration = indices.lookup_name(elaborator, atom) if is_mean else None
    term = None if declaration is not None and is_event(declaration) else _resolve_declared(elaborator, cursor, run)
    if term is not None:
        return term
    if len(run) > 1 and (word := match_builtin_name(elaborator, run, cursor)):
        atom, run = word, [word]
    if (
        elaborator.role == "size"
        and atom.text in _BUILTIN_SIZE_NAMES
        and not (elaborator.scope.infer or cursor.peek_bracket() or atom.scripts)
    ):
        return _resolve_undeclared(elaborator, cursor, atom)
    for resolver in (
        _resolve_indexed_entry,
        builtins.elaborate_unambiguous_builtin,
        _resolve_derived,
        _resolve_inferred,
        _resolve_entry,
        builtins.elaborate_fallback_builtin,
        _resolve_variant_spelling,
        _resolve_entry_by_font,
        _resolve_parameter,
    ):
        if (term := resolver(elaborator, cursor, atom)) is not None:
            return term
    return _resolve_undeclared(elaborator, cursor, atom)


def _collect_adjacent_letters(cursor: AtomCursor, atom: TexAtom) -> list[TexAtom]:
    """Return the adjacent letter atoms from `atom` on, which could form one name."""
    run = [atom]
    while len(run) < _MAX_NAME_LENGTH and not run[-1].scripts and (following := cursor.peek_atom(len(run) - 1)):
        is_adjacent = run[-1].end == following.start or (run[-1].text[0] == "\\" and not following.is_spaced)
        if not is_adjacent or not (following.kind in (AtomKind.LETTER, AtomKind.WORD) or following.text.isdigit()):
            break
        run.append(following)
    return run


def _resolve_declared(elaborator: Elaborator, cursor: AtomCursor, run: list[TexAtom]) -> t.Term | None:
    is_long = len(run) > 1 and get_stem(run[:1])[0] in elaborator.scope.long_stem_initials
    for length in range(len(run) if is_long else 1, 0, -1):
        atom, stem = run[length - 1], get_stem(run[:length])
        match = indices.find_match(elaborator, stem, atom)
        if not match or (elaborator.scope.infer and inference.is_distinct_name(elaborator, match, cursor, length)):
            match = _match_entry(elaborator, stem, atom) if length > 1 else None
        elif length == 1 and len(run) > 1 and match_builtin_name(elaborator, run, None):
            return None
        if match:
            cursor.index += length - 1
            return _elaborate_match(elaborator, cursor, match, atom)
    return None


def _elaborate_match(elaborator: Elaborator, cursor: AtomCursor, match: NameMatch, atom: TexAtom) -> t.Term:
    declaration = match.declaration
    if is_function(declaration):
        return applications.elaborate_application(elaborator, cursor, match, atom)
    term: t.Term = declaration
    if count := len(declaration.ranges):
        term = indices.elaborate_member(elaborator, declaration, match.indices[:count])
    if match.indices[count:]:
        term = indices.elaborate_entry(elaborator, term, match.indices[count:])
    if match.scripts:
        superscript = match.scripts[0].atoms
        if is_decoration(elaborator, superscript) and to_plain_text(superscript) != "(T)":
            raise UndeclaredSymbolError(get_name_key([atom]), atom.start, f" (but {declaration.name} is)")
        return apply_scripts(elaborator, term, match.scripts, atom)
    if bracket := cursor.peek_bracket("(", "["):
        applications.check_is_product(declaration, bracket, atom)
    return term


def _match_entry(elaborator: Elaborator, stem: Stem, atom: TexAtom) -> NameMatch | None:
    if not atom.get_script("_"):
        return None
    for pattern, declaration in indices.find_candidates(elaborator, stem, atom):
        if not is_function(declaration):
            shape_class = classify_shape(build_generic_use(declaration))
            match = shape_class != "scalar" and match_pattern(
                pattern, declaration, atom, 1 if shape_class in ("column", "row") else 2
            )
            if match and all(
                indices.may_be_index(elaborator, fragment) and to_plain_text(fragment) != "0"
                for fragment in match.indices
            ):
                return match
    return None


def _resolve_entry(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    if not atom.scripts:
        return None
    fragments = split_subscript(atom.get_script("_"), 2) or []
    is_wildcard = [to_plain_text(fragment) in _WILDCARDS for fragment in fragments]
    if is_wildcard.count(True) == 1 and (matrix := indices.lookup_name(elaborator, strip_scripts(atom))) is not None:
        if not is_function(matrix) and classify_shape(matrix) in ("square", "oblong"):
            line = indices.elaborate_row_or_column(elaborator, matrix, fragments[is_wildcard[0]], is_row=is_wildcard[1])
            return apply_scripts(elaborator, line, get_superscripts(atom), atom)
    match = _match_entry(elaborator, get_stem([atom]), atom)
    return None if match is None else _elaborate_match(elaborator, cursor, match, atom)


def _resolve_indexed_entry(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    r"""Resolve an entry. In inference mode its index must be bound: \mu_n is usually not an entry of a vector \mu."""
    is_unambiguous = not elaborator.scope.infer or indices.find_bound_indices(elaborator, atom.get_script("_"))
    return _resolve_entry(elaborator, cursor, atom) if is_unambiguous else None


def _resolve_derived(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    r"""Resolve a free index, the complement of an event, or a power of a name such as \sigma^2."""
    if atom.text in elaborator.free_ranges and not atom.get_script("_"):
        return apply_scripts(elaborator, elaborator.free_ranges[atom.text].index, atom.scripts, atom)
    superscripts = get_superscripts(atom)
    if atom.text.startswith(r"\bar{") and atom.parts[0]:
        *content, last = atom.parts[0]
        content.append(replace(last, scripts=(*last.scripts, *strip_scripts(atom, "_").scripts)))
        if elaborator.role == "event" or events.is_event_syntax(elaborator, content):
            return apply_scripts(
                elaborator, t.Complement(events.elaborate_event(elaborator, content, atom.start)), superscripts, atom
            )
    if elaborator.scope.infer:
        return None
    square = Script("^", [TexAtom(AtomKind.NUMBER, "2", atom.start, atom.end)])
    match = indices.find_match(
        elaborator, get_stem([atom]), replace(atom, scripts=(*strip_scripts(atom, "_").scripts, square))
    )
    if match and not match.scripts:
        square_term, power = (
            _elaborate_match(elaborator, AtomCursor([], atom.end), match, atom),
            to_plain_text(atom.get_script("^")),
        )
        if power.lstrip("-").isdigit() and len(power) < 6 and int(power) % 2 == 0:
            return t.Pow(square_term, t.as_term(int(power) // 2))
        is_deviation = isinstance(match.declaration, t.Definition) and atom.text in _STANDARD_DEVIATIONS
        if is_deviation or getattr(match.declaration, "kind", None) in (t.Kind.POSITIVE, t.Kind.NONNEGATIVE):
            return apply_scripts(elaborator, t.Call("sqrt", (square_term,)), superscripts, atom)
    return None


def _resolve_variant_spelling(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    """Resolve an upright letter to the declared italic one, or a Greek letter to its declared variant."""
    text = atom.text
    if atom.kind is AtomKind.LETTER:
        text = next((text.replace(old, new) for old, new in _VARIANTS.items() if old in text), "")
    other = replace(atom, kind=AtomKind.LETTER, text=text)
    if len(atom.text) > 1 and atom.kind is not AtomKind.LETTER:
        return None
    match = indices.find_match(elaborator, (text,), other) or _match_entry(elaborator, (text,), other)
    return None if match is None else _elaborate_match(elaborator, cursor, match, other)


def _resolve_entry_by_font(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    """Resolve w_j as an entry of a bold w, or a_{ij} as an entry of A."""
    if atom.kind is not AtomKind.LETTER or elaborator.scope.infer:
        return None
    capital = atom.text.upper() if len(atom.text) == 1 else atom.text
    fonts = ("{}", r"\mathbf{{{}}}", r"\boldsymbol{{{}}}", r"\vec{{{}}}")
    for letter in dict.fromkeys((atom.text, capital)):
        for text in (font.format(letter) for font in fonts):
            other = replace(atom, text=text)
            match = _match_entry(elaborator, (text,), other)
            if match and (letter == atom.text or len(match.indices) - len(match.declaration.ranges) == 2):
                return _elaborate_match(elaborator, cursor, match, other)
    return None


def _resolve_parameter(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    """Resolve x in a claim to the parameter of `define f(x) = ...`, unless f has a moment, where x may be random."""
    if elaborator.role != "value" or elaborator.expectation_depth or not elaborator.is_claim:
        return None
    for function in (name for name in reversed(elaborator.scope.names) if isinstance(name, t.Definition)):
        for parameter in function.parameters:
            pattern = compile_pattern(parameter.name, 0)
            if pattern and pattern.stem == get_stem([atom]) and not is_integer_name(parameter):
                match = match_pattern(pattern, parameter, atom) or (
                    parameter.shape and match_pattern(pattern, parameter, atom, 1)
                )
                if match and not any(isinstance(part, MOMENT_TYPES) for part in walk_explicit_terms(function.body)):
                    return _elaborate_match(elaborator, cursor, match, atom)
    return None


def _resolve_inferred(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    if elaborator.scope.infer is None:
        return None
    if atom.kind is AtomKind.TEXT and starts_factor(cursor.peek_atom()) and not cursor.peek_bracket():
        raise build_parse_error(atom)  # "variance of y" is not a product
    run = _collect_adjacent_letters(cursor, atom)
    declaration = elaborator.scope.infer(inference.build_reference(elaborator, cursor, run))
    if declaration is None:
        return None
    elaborator.scope.declare_name(declaration)
    return _elaborate_reference(elaborator, cursor, run, declaration)


def _elaborate_reference(
    elaborator: Elaborator, cursor: AtomCursor, run: list[TexAtom], declaration: Declaration
) -> t.Term | None:
    for length in range(len(run), 0, -1):
        atom, stem = run[length - 1], get_stem(run[:length])
        for pattern, candidate in indices.find_candidates(elaborator, stem, atom):
            if candidate is declaration and (
                match := match_pattern(pattern, declaration, atom) or _match_entry(elaborator, stem, atom)
            ):
                cursor.index += length - 1
                return _elaborate_match(elaborator, cursor, match, atom)
    return None


def _resolve_undeclared(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    if atom.kind is AtomKind.TEXT:
        raise build_parse_error(atom)
    name_atom, bound = strip_scripts(atom, "_"), indices.find_bound_indices(elaborator, atom.get_script("_"))
    text, run = get_name_key([name_atom]), _collect_adjacent_letters(cursor, atom)
    same_stem = [declaration for _, declaration in indices.find_candidates(elaborator, get_stem([atom]))]
    if (
        elaborator.role == "size"
        and text != atom.text
        and atom.kind is AtomKind.LETTER
        and not any(is_event(declaration) or declaration.ranges for declaration in same_stem)
    ):
        if any(size_name not in elaborator.free_ranges for size_name in elaborator.size_names):
            raise UndeclaredSymbolError(text, atom.start)  # provisional: elaboration reruns with those sizes declared
        ranges = tuple(
            indices.to_explicit_range(bound_range) for index in bound if (bound_range := elaborator.ranges[index])
        )
        family = get_family_name([name_atom], [index_range.index.name for index_range in ranges]) if ranges else text
        size = t.Symbol(family, t.Kind.COUNT, ranges=ranges)
        elaborator.scope.declare_name(size)
        if (term := _elaborate_reference(elaborator, cursor, [atom], size)) is not None:
            return term
    hint = "" if text in elaborator.unresolved else elaborator.scope.suggest_name(text)
    if atom.kind is AtomKind.WORD and cursor.peek_bracket() and not hint:
        hint = ", and is not built in"
    elif not atom.get_script("_") and any(declaration.ranges for declaration in same_stem):
        hint = " without a subscript"
    elif bound and same_stem:
        hint = f" as a family over {bound[0].name}: add for {bound[0].name} = 1..n to its declaration"
    elif (
        len(run) > 2
        and elaborator.role == "value"
        and all(len(other.text) == 1 and indices.lookup_name(elaborator, other) is None for other in run)
    ):
        text = get_name_key([*run[:-1], strip_scripts(run[-1], "_")])
    error = UndeclaredSymbolError(text, atom.start, hint)
    if atom.kind is not AtomKind.LETTER or text != atom.text or elaborator.role == "event":
        raise error
    elaborator.unresolved.setdefault(text, error)
    if elaborator.role == "size":
        elaborator.size_names.append(text)
    return apply_scripts(elaborator, t.Symbol(text, t.Kind.INTEGER), atom.scripts, atom)
