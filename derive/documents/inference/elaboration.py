"""Elaborate the runs of a section into chains of terms, with an inferred type for each undeclared symbol."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from derive.documents.inference.derivatives import evaluate_derivatives_at_estimates
from derive.documents.inference.inferrer import ConstraintCollector, TypeInferrer
from derive.documents.loading.segments import MathSegment
from derive.documents.model import ChainRole, ChainStep, DocumentChain, ProseCue, describe_exception, is_internal_error
from derive.documents.structure.cues import classify_mark, find_letters
from derive.documents.structure.prose_hints import ProseHints, get_hint_key
from derive.documents.structure.sections import OutlineItem, OutlineSection, find_references
from derive.documents.structure.wording import has_predicate, is_neutral
from derive.documents.subterms import collect_subterms, has_moments, has_shape_mismatch
from derive.errors import DeriveError
from derive.latex.elaboration.scope import NameScope
from derive.latex.formulas import ParseResult, parse_conditional_claim, parse_statements, parse_term
from derive.latex.syntax import TexAtom, to_latex
from derive.latex.syntax.atoms import COMPARISONS
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import Context, Relation, Statement, quantify_over
from derive.terms.substitution import MOMENT_TYPES

_SIGNS = {**COMPARISONS, r"\approx": "=", r"\succeq": ">=", r"\preceq": "<="}


class _SourceChain(NamedTuple):
    """The atoms of a chain, which may span several displays."""

    item: OutlineItem
    sides: list[list[TexAtom]]
    signs: list[tuple[TexAtom, OutlineItem]]


class _ParsedChain(NamedTuple):
    steps: tuple[ChainStep, ...]
    assumptions: tuple[Statement, ...] = ()
    conventions: tuple[Statement, ...] = ()


def parse_chains(section: OutlineSection) -> Iterator[DocumentChain]:
    chains, collector = _join_continuations(section.items), ConstraintCollector()
    declared = frozenset(name for context in {item.declared for item in section.items} for name in context.names)
    provisional_trees = [_collect_constraints(chain, collector) for chain in chains]
    results = _infer_and_parse(chains, provisional_trees, section.hints, collector, declared)
    antecedents, constrained_symbols = _find_antecedents(chains), frozenset(section.hints.constrained_symbols)
    groups = _assign_groups(chains)
    implications = {group for group, chain in zip(groups, chains, strict=True) if chain.item.run.arrow}
    for index, (chain, (steps, assumptions, conventions)) in enumerate(zip(chains, results, strict=True)):
        item, run = chain.item, chain.item.run
        wording = section.hints.get_wording(run.sides)
        wording = replace(
            wording,
            is_bare=wording.is_bare and not run.is_universal,
            is_neutral=wording.is_neutral and is_neutral(item.suffix),
            is_asserted=wording.is_asserted and not has_predicate(item.suffix),
            suppositions=(*wording.suppositions, *run.bounds),
        )
        if run.is_qualified:
            constrained_symbols |= find_letters(atom for side in chain.sides for atom in side)
        role = ChainRole.GIVEN if run.signs and run.signs[0].text == ":=" and item.role is ChainRole.BODY else item.role
        yield DocumentChain(
            steps,
            item.segment.location,
            item.declared,
            assumptions,
            conventions,
            role,
            tuple(item.labels),
            is_consequence=run.is_consequence,
            is_continued=bool(run.signs) and not run.sides[0],
            is_restricted=run.is_restricted,
            has_unparsed_range=run.has_range,
            is_deduced=item.is_deduced,
            may_be_symmetric=section.hints.has_symmetry_cue,
            explains_next=item.is_hoisted,
            cue=ProseCue.QUALIFIED if item.is_denied else wording.cue,
            is_pointwise=item.is_pointwise,
            wording=wording,
            group=groups[index],
            is_in_implication=groups[index] in implications,
            constrained_names=constrained_symbols | item.refused_letters,
            non_real_names=frozenset(section.hints.non_real_names),
            arrow=run.arrow,
            is_conjunct=run.is_conjunct,
            is_antecedent=index in antecedents,
            block=item.block,
            section=section.number,
            example=item.example,
        )
        if steps[0].claim is None or run.is_restricted:  # it may constrain its symbols, and is not a premise
            constrained_symbols |= find_letters(atom for side in chain.sides for atom in side)


def _assign_groups(chains: list[_SourceChain]) -> list[int]:
    """Return for each of `chains` the index of the first chain that arrows or commas connect it to."""
    groups: list[int] = []
    current: dict[bool, int] = {}  # an inline formula or a "where" does not interrupt the displays around it
    for index, chain in enumerate(chains):
        run, is_aside = chain.item.run, chain.item.role is ChainRole.INLINE or chain.item.is_hoisted
        if not (run.arrow or run.is_conjunct):
            current[is_aside] = index
        groups.append(current.setdefault(is_aside, index))
    return groups


def _find_antecedents(chains: list[_SourceChain]) -> set[int]:
    """Return the indices of the displayed `chains` that precede an arrow and follow none."""
    antecedents: set[int] = set()
    operand: list[int] = []
    is_first_operand = True
    for index, chain in enumerate(chains):
        run = chain.item.run
        if chain.item.role is ChainRole.INLINE or chain.item.is_hoisted:
            continue
        if run.arrow and is_first_operand:
            antecedents.update(operand)
        if not run.is_conjunct:
            operand, is_first_operand = [], not run.arrow
        operand.append(index)
    return antecedents


def _infer_and_parse(
    chains: list[_SourceChain],
    provisional_trees: list[list[Node]],
    hints: ProseHints,
    collector: ConstraintCollector,
    declared: frozenset[Node],
) -> list[_ParsedChain]:
    """Infer kinds from all `chains` together. After an exception, bisect them, so that it costs only one chain."""
    try:
        inferrer = TypeInferrer([tree for trees in provisional_trees for tree in trees], hints, collector, declared)
        chain_steps = [_build_steps(chain, inferrer) for chain in chains]
        assumptions, conventions = inferrer.get_assumptions(), inferrer.get_conventions()
        results = [_ParsedChain(steps, assumptions, conventions) for steps in chain_steps]
        for index, (chain, steps) in enumerate(zip(chains, chain_steps, strict=True)):
            if chain.item.role is ChainRole.INLINE or not _has_mismatched_step(steps):
                continue
            # A document may use one name for a scalar in one chain and for a vector in another.
            for local_hints in (hints, ProseHints()):
                local_inferrer = TypeInferrer(provisional_trees[index], local_hints, collector, declared)
                local_steps = _build_steps(chain, local_inferrer)
                # Stated sizes are overridden only if a symbol has changed its shape class.
                if not _has_mismatched_step(local_steps) and (
                    local_hints is hints or _get_shape_classes(local_steps) != _get_shape_classes(steps)
                ):
                    results[index] = _ParsedChain(local_steps, local_inferrer.get_assumptions(), conventions)
                    break
        return results
    except Exception as error:
        if len(chains) <= 1:
            failure, is_internal = describe_exception(error), is_internal_error(error)
            return [_ParsedChain((_create_unread_step(chain.item, failure, is_internal),)) for chain in chains]
    halves = slice(len(chains) // 2), slice(len(chains) // 2, None)
    return [
        result
        for half in halves
        for result in _infer_and_parse(chains[half], provisional_trees[half], hints, collector, declared)
    ]


def _create_unread_step(item: OutlineItem, reason: Message, is_internal: bool = False) -> ChainStep:
    source = " ".join(item.segment.source.split())[:200]
    return ChainStep(item.segment.location, source, None, reason, is_internal_error=is_internal)


def _join_continuations(items: list[OutlineItem]) -> list[_SourceChain]:
    chains: list[_SourceChain] = []
    last: _SourceChain | None = None
    for item in items:
        run = item.run
        signs = [(sign, item) for sign in run.signs]
        if item.role is not ChainRole.INLINE and last and last.signs and signs and not run.sides[0]:
            last.sides.extend(run.sides[1:])
            last.signs.extend(signs)
            continue
        chains.append(_SourceChain(item, list(run.sides), signs))
        last = last if item.role is ChainRole.INLINE else chains[-1]
    return chains


def _collect_constraints(chain: _SourceChain, collector: ConstraintCollector) -> list[Node]:
    terms = [collector.parse_side(side, chain.item.declared) if side else None for side in chain.sides]
    trees: list[Node] = []
    for (left, right), (sign, _) in zip(pairwise(terms), chain.signs, strict=True):
        if left is not None and right is not None and sign.text in _SIGNS:
            trees.append(Relation("=", left, right))
        else:
            trees += [term for term in (left, right) if term is not None]
    return trees


def _build_steps(chain: _SourceChain, inferrer: TypeInferrer) -> tuple[ChainStep, ...]:
    item = chain.item
    if not chain.signs:
        return (_create_unread_step(item, item.failure),)
    sides = [_parse_side(atoms, item.declared, inferrer) for atoms in chain.sides]
    steps = []
    for index, (sign, sign_item) in enumerate(chain.signs):
        left, right = sides[index : index + 2]
        row, source = _locate_step(sign_item.segment, sign, chain.sides[index + 1])
        sign_citations = find_references(sign.annotation)
        step = ChainStep(
            sign_item.segment.location.offset_by(row),
            source,
            None,
            cited_labels=(*sign_citations, *sign_item.citations),
            sign_labels=sign_citations,
            is_definition=sign.text in (":=", r"\equiv"),
            cue=classify_mark(sign),
        )
        if any(row in skipped_row for skipped_row in sign_item.segment.skipped_rows):
            step = replace(step, is_skipped=True, is_comparison=False)
        elif sign.text not in _SIGNS and not (sign.text == r"\sim" and index and _is_same_distribution(left, right)):
            atoms = [*chain.sides[index], sign, *chain.sides[index + 1]]
            claim = _parse_distribution(atoms, item.declared, inferrer) if sign.text == r"\sim" else None
            reason = Message("unchecked-relation", sign=sign.text)
            step = replace(step, claim=claim, error_message=reason, is_comparison=False)
        elif isinstance(left, Message) or isinstance(right, Message):
            is_set = chain.sides[index + 1][:1] and chain.sides[index + 1][0].is_delimited(r"\{")
            is_defined = bool(is_set) and len(chain.sides[index]) == 1 and sign.text == "="
            reason = next(side for side in (left, right) if isinstance(side, Message))
            step = replace(step, error_message=reason, is_comparison=not is_defined)
        elif _has_hidden_randomness(left.term) or _has_hidden_randomness(right.term):
            step = replace(step, error_message=Message("moment-without-random-variable"))
        elif _has_random_count(left.term, inferrer) or _has_random_count(right.term, inferrer):
            step = replace(step, error_message=Message("random-count-in-moment"))
        else:
            ranges = tuple({index_range.index: index_range for index_range in (*right.ranges, *left.ranges)}.values())
            claim = evaluate_derivatives_at_estimates(
                quantify_over(Relation(_SIGNS.get(sign.text, "="), left.term, right.term), ranges)
            )
            placeholders = tuple(dict.fromkeys((*left.placeholders, *right.placeholders)))
            step = replace(step, claim=claim, placeholders=placeholders, is_approximate=sign.text == r"\approx")
            if len(step.distributions) > 1 or any(
                has_moments(side.term) and step.distributions.difference(side.placeholders) for side in (left, right)
            ):
                step = replace(step, claim=None, error_message=Message("mixed-moment-distributions"))
            else:
                step = _check_defined_calls(step, chain.sides[index : index + 2], item.declared)
        steps.append(step)
    return tuple(steps)


def _check_defined_calls(step: ChainStep, sides: list[list[TexAtom]], declared: Context) -> ChainStep:
    """Return `step` with the ambiguities that the claim parser finds in calls of defined functions, as in g(a | b)."""
    assert step.claim is not None
    if not any(isinstance(part, t.Definition) and part.parameters for part in declared.names):
        return step
    context = Context(declared.assumptions, (*step.claim.free_symbols(), *declared.names))
    try:
        parsed = parse_conditional_claim(" = ".join(map(to_latex, sides)), context)
    except DeriveError as error:
        if error.message.code != "separator-mismatch":
            return step
        return replace(step, claim=None, error_message=Message("step-parse-error", cause=error.message))
    for variable, function in parsed.captures[:1]:
        step = replace(step, ambiguity=Message("ambiguous-variable-capture", variable=variable, function=function))
    return step


def _parse_side(atoms: list[TexAtom], declared: Context, inferrer: TypeInferrer) -> ParseResult | Message:
    """Return the parse result of the side `atoms`, or the reason why parsing failed."""
    if not atoms:
        return Message("missing-step-side")
    try:
        result = parse_term(atoms, NameScope(declared, inferrer.infer_symbol))
        return result._replace(term=inferrer.assign_variable_shapes(result.term))
    except DeriveError as error:
        return Message("step-parse-error", cause=getattr(error, "cause", error.message))
    except RecursionError as error:
        return describe_exception(error)


def _is_same_distribution(left: ParseResult | Message, right: ParseResult | Message) -> bool:
    """Whether both sides are of one distribution family, as at the second sign of `X \\sim N(a + a) \\sim N(2a)`."""
    terms = [side.term for side in (left, right) if not isinstance(side, Message)]
    functions = [term.function for term in terms if isinstance(term, t.Apply)]
    return len(functions) == 2 and functions[0] == functions[1]


def _has_hidden_randomness(term: t.Term) -> bool:
    """Whether a moment in `term` has a function and no random symbol.

    The f of E[f(k)] may be random, which terms cannot express. Treating it as fixed would confirm false steps.
    """
    moments = (part for part in collect_subterms(term) if isinstance(part, t.Expectation | t.Variance | t.Covariance))
    return any(
        any(symbol.kind is t.Kind.FUNCTION for symbol in symbols) and not any(symbol.random for symbol in symbols)
        for symbols in (moment.free_symbols() for moment in moments)
    )


def _has_random_count(term: t.Term, inferrer: TypeInferrer) -> bool:
    """Whether a moment in `term` has a count that the prose calls random. An inferred count is never random."""
    symbols = (
        symbol for part in collect_subterms(term) if isinstance(part, MOMENT_TYPES) for symbol in part.free_symbols()
    )
    counts = (symbol for symbol in symbols if symbol.kind is t.Kind.COUNT and not symbol.random)
    return any(inferrer.hints.random.get(get_hint_key(count)) for count in counts)


def _parse_distribution(atoms: list[TexAtom], declared: Context, inferrer: TypeInferrer) -> Statement | None:
    try:
        return parse_statements(atoms, NameScope(declared, inferrer.infer_symbol))[0]
    except (DeriveError, RecursionError):
        return None


def _locate_step(segment: MathSegment, sign: TexAtom, side: list[TexAtom]) -> tuple[int, str]:
    """Return the line offset of `sign` in `segment`, and the source from that line to the end of `side`."""
    breaks, rows = _split_lines(segment)
    first, last = (
        bisect_left(breaks, offset) for offset in (sign.start, max(sign.start, side[-1].end - 1 if side else 0))
    )
    return first, " ".join(" ".join(rows[first : last + 1])[:1_000].split())


@lru_cache(maxsize=8)
def _split_lines(segment: MathSegment) -> tuple[list[int], list[str]]:
    return [offset for offset, character in enumerate(segment.text) if character == "\n"], segment.source.split("\n")


def _get_shape_classes(steps: tuple[ChainStep, ...]) -> set[tuple[str, bool]]:
    """Return the name of each vector or matrix in `steps`, with whether it is a vector."""
    symbols = (symbol for step in steps if step.claim is not None for symbol in step.claim.free_symbols())
    return {(symbol.name, symbol.shape[1] == t.ONE) for symbol in symbols if symbol.shape}


def _has_mismatched_step(steps: tuple[ChainStep, ...]) -> bool:
    return any(has_shape_mismatch(step.claim) for step in steps if step.claim is not None)
