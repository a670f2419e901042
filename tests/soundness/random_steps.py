"""Random steps: instances of labelled ones, rewritten soundly, and then perhaps mutated."""

from dataclasses import replace
from random import Random

from labelled_steps import LabelledStep, load_steps
from random_terms import SIGNS, TermGenerator

from derive.checking.decision import decide_claim
from derive.errors import DeriveError
from derive.terms import tree as t
from derive.terms.shapes import ANY_SHAPE, ANY_SQUARE, SCALAR, find_size_constraints, infer_shape
from derive.terms.statements import Context, Distributed, ForAll, Independent, Property, Relation, is_event
from derive.terms.substitution import get_varied_symbol, substitute
from derive.terms.tree import Kind, Symbol

_SOURCES, _WEIGHTS = ("identities", "traps", "side_conditions"), (15, 3, 2)


def generate_step(seed):
    rng = Random(seed)
    while True:
        original = rng.choice(load_steps(rng.choices(_SOURCES, _WEIGHTS)[0]))
        try:
            step = _vary_step(original, rng)
            if step and not any(find_size_constraints(item) for item in (step.claim, *step.context.assumptions)):
                return step
        except DeriveError:
            continue  # such as a substitution into a derivative


def _vary_step(step, rng):
    step = LabelledStep(step.claim, Context(step.context.assumptions), step.is_true or None)
    if rng.random() < 0.15:
        step = _substitute_symbols(
            step,
            {
                s: TermGenerator(rng, []).generate_count()
                for s in _get_symbols(step)
                if s.kind is Kind.COUNT and not s.ranges
            },
        )
    terms = TermGenerator(rng, _get_symbols(step))
    for _ in range(rng.choice((0, 0, 0, 1, 1, 2))):
        step = step._replace(context=step.context.with_assumptions(terms.generate_assumption()))
    if rng.random() < 0.15:
        return _generate_normalization(step.context, terms)
    step = _instantiate_step(step, terms)
    terms = TermGenerator(rng, _get_symbols(step))
    if rng.random() < 0.1:
        return rng.choice(
            (_generate_converse, _generate_side_condition, _generate_side_condition, _generate_other_statement)
        )(step, terms)
    if rng.random() < 0.35:
        step = _apply_to_both_sides(step, terms)
    if rng.random() < 0.2:
        step = step._replace(claim=_edit_random_node(step.claim, lambda part: _rewrite_equivalently(part, terms), rng))
    for _ in range(rng.choice((0, 0, 1, 1, 1, 2))):
        step = _mutate_step(step, terms)
    return step


def _get_symbols(step):
    return list(dict.fromkeys(s for part in (step.claim, *step.context.assumptions) for s in part.free_symbols()))


def _substitute_symbols(step, values):
    assumptions = tuple([substitute(item, values) for item in step.context.assumptions])
    return LabelledStep(substitute(step.claim, values), Context(assumptions), step.is_true)


def _generate_normalization(context, terms):
    """Equate a random term with its normal form. This reaches rules that no labelled step does."""
    term = terms.with_randomness(terms.rng.random() < 0.3).generate_scalar(terms.rng.choice((2, 2, 3)))
    difference = decide_claim(
        Relation("=", term, t.ZERO), context, allow_refutation=False, use_large_budget=False
    ).difference
    sign = terms.rng.choice(SIGNS)
    return LabelledStep(
        Relation(sign, term, t.ZERO) if difference is None else Relation("=", term, difference), context, None
    )


def _generate_converse(step, terms):
    """Swap the claim of `step` with one of its assumptions."""
    assumptions = [*step.context.assumptions] or [terms.generate_assumption()]
    claim = assumptions.pop(terms.rng.randrange(len(assumptions)))
    return LabelledStep(claim, Context((*assumptions, step.claim)), None)


def _generate_side_condition(step, terms):
    """Assume a statement and claim a sign for one of its subterms, which definedness may or may not imply."""
    assumed = terms.rng.choice((step.claim, Relation("=", terms.generate_scalar(2), terms.generate_scalar(0))))
    free = set(assumed.free_symbols())
    parts = [part for path, part in walk_paths(assumed, ()) if path and isinstance(part, t.Term) and not is_event(part)]
    parts = [part for part in parts if part.free_symbols() and set(part.free_symbols()) <= free]
    if not parts:
        return None
    part = terms.rng.choice(parts)
    claim = Relation(terms.rng.choice(("!=", ">", ">=")), part, t.ZERO)
    if infer_shape(part) != SCALAR and terms.rng.random() < 0.5:
        claim = Property("invertible", part)
    return LabelledStep(claim, step.context.with_assumptions(assumed), None)


def _generate_other_statement(step, terms):
    """Claim a property, a distribution, an independence, or the claim of `step` for all values of an index."""
    index_range = terms.generate_range()
    plain = [symbol for symbol in step.claim.free_symbols() if symbol == Symbol(symbol.name)]
    if plain and terms.rng.random() < 0.5:
        body = substitute(step.claim, {terms.rng.choice(plain): terms.with_bound(index_range).generate_scalar(1)})
        return LabelledStep(ForAll(body, (index_range,)), step.context, None)
    return LabelledStep(terms.generate_assumption(), step.context, None)


def _instantiate_step(step, terms):
    """Substitute random terms for some symbols of `step`, which preserves truth."""
    rng, parts = terms.rng, [part for tree in (step.claim, *step.context.assumptions) for part in tree.walk()]
    retained = [get_varied_symbol(part.variable) for part in parts if isinstance(part, t.Derivative)]
    retained += [s for part in parts if isinstance(part, Distributed) for s in part.subject.free_symbols()]
    retained += [s for part in parts if isinstance(part, Symbol) for s in part.free_symbols()[:-1]]  # the sizes
    retained += [part.function for part in parts if isinstance(part, t.Apply) and len(part.arguments) > 1]
    probability, values = rng.choice((0, 0.3, 0.3, 0.6)), {}
    for symbol in _get_symbols(step):
        if symbol in retained or rng.random() >= probability:
            continue
        inner, depth, name = (
            terms.with_randomness(symbol.random).with_bound(*symbol.ranges),
            rng.choice((0, 1, 1, 2)),
            rf"\hat{{{symbol.name}}}",
        )
        if symbol.kind is Kind.FUNCTION:
            parameter = Symbol(r"\tau")
            values[symbol] = t.Definition(
                name, inner.with_bound(parameter, parameter).generate_scalar(depth + 1), (parameter,)
            )
        else:
            body = (
                inner.generate_matrix(symbol.shape, depth)
                if symbol.shape
                else inner.generate_of_kind(symbol.kind, depth)
            )
            values[symbol] = t.Definition(name, body, (), symbol.ranges) if symbol.ranges else body
    return _substitute_symbols(step, values)


def _apply_to_both_sides(step, terms):
    claim, rng = step.claim, terms.rng
    if not isinstance(claim, Relation):
        return step
    shape = infer_shape(claim.left)
    if shape is ANY_SHAPE or shape is ANY_SQUARE or infer_shape(claim.right) is ANY_SQUARE:
        return step
    index_range, variable, random = terms.generate_range(), terms.generate_variable(), terms.with_randomness()
    other, factor, random_factor = terms.generate_matrix(shape, 1), terms.generate_scalar(1), random.generate_scalar(0)
    weight, given, bounds = (
        terms.with_bound(index_range).generate_scalar(1),
        random.generate_scalar(0),
        (terms.generate_scalar(0), terms.generate_scalar(0)),
    )
    function = rng.choice(("exp", "log", "sqrt", "abs"))
    sound = [
        lambda side: side + other,
        lambda side: factor * side,
        lambda side: side / factor,
        lambda side: t.Sum(weight * side, index_range),
        lambda side: t.Expectation(random_factor * side),
        lambda side: t.Expectation(side, (given,)),
        lambda side: t.Call(function, (side,)) if shape == SCALAR else t.Trace(other.T * side),
        lambda side: side**2 if shape == SCALAR else side * other.T,
    ]
    # These are sound only if nothing is assumed about the variable, a condition that the kernel must check.
    unsound = [lambda side: t.Derivative(side, variable), lambda side: t.Integral(side, variable, *bounds)]
    transform = rng.choice(sound + unsound * 2)
    is_true = step.is_true if transform in sound and claim.sign == "=" else None
    return LabelledStep(Relation(claim.sign, transform(claim.left), transform(claim.right)), step.context, is_true)


def _rewrite_equivalently(part, terms):
    """Return a different term that equals `part` wherever it is defined, or None."""
    if not isinstance(part, t.Add | t.Mul | t.Div | t.Call | t.Expectation) or infer_shape(part) is not SCALAR:
        return None
    other = terms.generate_scalar(1)
    return terms.rng.choice((part + other - other, part * other / other, t.Neg(-part), t.Call("log", (t.EULER**part,))))


def _edit_random_node(tree, transform, rng):
    """Apply `transform` to the first node of `tree`, in random order, for which it does not return None."""
    options = list(walk_paths(tree, ()))
    rng.shuffle(options)
    for path, part in options:
        if (new := transform(part)) is not None:
            return replace_at_path(tree, path, new)
    return tree


def walk_paths(tree, path):
    """Yield each node of `tree` with its path, except declarations and bound or differentiation variables."""
    yield path, tree
    if not isinstance(tree, Symbol | t.Definition):
        fixed = [getattr(tree, name, None) for name in ("index", "variable", "family", "function")]
        for k, child in enumerate(tree.get_children()):
            if not any(child is item for item in fixed):
                yield from walk_paths(child, (*path, k))


def replace_at_path(tree, path, new):
    if not path:
        return new
    children = iter(
        [replace_at_path(c, path[1:], new) if k == path[0] else c for k, c in enumerate(tree.get_children())]
    )
    return tree.map_children(lambda _: next(children))


def _mutate_step(step, terms):
    rng, assumptions = terms.rng, list(step.context.assumptions)
    weakenable = [
        s for s in _get_symbols(step) if s.kind in (Kind.POSITIVE, Kind.NONNEGATIVE) or _is_plain_count(s, step)
    ]
    weakenable += [s for s in _get_symbols(step) if s == Symbol(s.name)][:1]
    match rng.choice(["claim"] * 4 + ["drop", "weaken"] * bool(assumptions) + ["kind"] * bool(weakenable)):
        case "drop":
            assumptions.pop(rng.randrange(len(assumptions)))
        case "weaken":
            k = rng.randrange(len(assumptions))
            assumptions[k] = _edit_random_node(assumptions[k], lambda part: _mutate_node(part, terms), rng)
        case "kind":
            symbol = rng.choice(weakenable)
            kinds = {Kind.COUNT: Kind.INTEGER, Kind.POSITIVE: rng.choice((Kind.NONNEGATIVE, Kind.REAL))}
            weaker = replace(symbol, kind=kinds.get(symbol.kind, Kind.REAL), random=symbol.kind is Kind.REAL)
            return _substitute_symbols(step, {symbol: weaker})._replace(is_true=None)
        case "claim":
            step = step._replace(claim=_edit_random_node(step.claim, lambda part: _mutate_node(part, terms), rng))
    return LabelledStep(step.claim, Context(tuple(assumptions)), None)


def _is_plain_count(symbol, step):
    return symbol.kind is Kind.COUNT and not any(symbol in other.free_symbols()[:-1] for other in _get_symbols(step))


def _mutate_node(part, terms):
    """Return `part` with one small mutation, or None."""
    rng = terms.rng
    match part:
        case Relation(sign, left, right):
            return Relation(rng.choice([item for item in SIGNS if item != sign]), left, right)
        case Property(name, subject) if name != "convergent":
            return Property(rng.choice(("symmetric", "invertible", "positive semidefinite")), subject)
        case Independent(items, ranges) if len(items) > 2:
            return Independent(items[1:], ranges)
        case t.Range(_, low, high):
            bounds = ((low + 1, high), (low - 1, high), (low + 2, high), (low, terms.generate_count()))
            return t.Range(part.index, *rng.choice(bounds + ((low, high - 1),) * (high != t.INFINITY)), part.excluding)
        case t.Number(value):
            return t.Number(abs(value + rng.choice((-1, 1))))
        case t.Neg(body) | t.Transpose(body) | t.Call("abs", (body,)):
            return body
        case t.Add(parts) | t.Mul(parts) if len(parts) > 1:
            k = rng.randrange(len(parts))
            return type(part)(
                rng.choice((parts[:k] + parts[k + 1 :], parts[::-1], (*parts[:k], -parts[k], *parts[k + 1 :])))
            )
        case t.Expectation() | t.Variance() | t.Covariance() | t.Probability():
            return replace(part, given=rng.choice((part.given[1:], (terms.with_randomness().generate_scalar(0),))))
        case t.IntervalOperator(body, variable, low, high):
            return type(part)(body, variable, high, low)
        case Symbol(ranges=()) | t.Member() if not is_event(part) and not isinstance(part, ForAll):
            shape = infer_shape(part)
            if shape != SCALAR:
                return rng.choice((part.T, terms.generate_matrix(shape, 0)))
            is_integer = isinstance(part, Symbol) and part.kind in (Kind.COUNT, Kind.INTEGER)
            return (
                terms.generate_integer() if is_integer else terms.with_randomness(rng.random() < 0.3).generate_scalar(0)
            )
    return None
