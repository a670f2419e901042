"""Quadratic forms: proofs that matrices are definite, and the vectors at which to instantiate them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, islice, product

from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import is_identically_zero
from derive.kernel.core.certificates import ProofNode, combine_linear, use_inferred_sign
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, Atom, Head, Poly
from derive.kernel.core.signs import NIL, NONNEG, POS, has_sign, mask_implies
from derive.kernel.core.state import ProofState
from derive.kernel.theories import blocks, quadratic_forms
from derive.kernel.theories.blocks import UNIT_SIZES, BlockMatrix
from derive.search.budgets import try_rule
from derive.search.matcher import (
    MatchSite,
    aggregate_proof,
    aggregate_square,
    find_squared_component,
    split_at_cut,
    split_at_index,
)
from derive.search.prover import Prover
from derive.terms.tree import Symbol

MAX_VECTORS = 12


def as_matrix(state: ProofState, entry: Poly, row: Index | None, column: Index | None) -> BlockMatrix:
    """Return the matrix with the generic `entry`. It has one row if `row` is None, one column if `column` is."""
    heights, widths = ((ONE if index is None else index.high or ONE,) for index in (row, column))

    def get_entry(i: Poly, j: Poly) -> Poly:
        return state.substitute_values(
            entry, {index: value for index, value in ((row, i), (column, j)) if index is not None}
        )

    return blocks.build_matrix(state, heights, widths, get_entry)


def get_operand_matrix(state: ProofState, atom: Atom) -> BlockMatrix:
    """Return the operand of the determinant or inverse `atom`."""
    (r, c), (entry, *_) = state.open_atom(atom)
    return as_matrix(state, entry, r, c)


def build_generic_form(state: ProofState, m: BlockMatrix) -> Poly:
    return quadratic_forms.build_form(state, m, quadratic_forms.get_generic_vector(state, m.heights))


def find_assumed_forms(prover: Prover) -> list[tuple[BlockMatrix, ProofNode]]:
    state, forms = prover.state, []
    for m in prover.hints.definite_matrices:
        p = build_generic_form(state, m)
        forms += [
            (m, form)
            for form in prover.inequalities
            if mask_implies(form.mask, NONNEG) and is_identically_zero(state, form.poly - p)
        ][:1]
    return forms


def find_semidefinite_forms(prover: Prover, sites: list[MatchSite]) -> list[tuple[BlockMatrix, ProofNode]]:
    """Return the matrices that are assumed semidefinite, and the invertible ones that are provably definite."""
    forms = find_assumed_forms(prover)
    inverted = [atom for site in sites for atom in site.factors if atom[0].kind == HeadKind.INVERSE]
    symbols = _collect_symbols(sites)
    for atom in [
        *[atom for atom in prover.get_nonzero_determinants() if not sites or atom[0].symbols & symbols],
        *inverted,
    ]:
        key: tuple[Head, tuple[int, ...]] = (atom[0], atom[1] if len(atom[1]) > 2 else ())
        if key not in prover.context.form_cache:
            prover.context.form_cache[key] = []  # stops a recursive search for the same matrix
            prover.context.form_cache[key] = _prove_definite(prover, atom)
        forms += [(proof.arguments[0], proof) for proof in prover.context.form_cache[key]]
    return list(dict(forms).items())


def _prove_definite(prover: Prover, atom: Atom) -> list[ProofNode]:
    """Prove that the operand of `atom` is definite and, if `atom` is an inverse, that the inverse is too."""
    state, m = prover.state, get_operand_matrix(prover.state, atom)
    if not (semidefinite := try_rule(prover.prove_goal, build_generic_form(state, m), NONNEG, 1)):
        return []
    definite_proofs = try_rule(quadratic_forms.nonsingular_form, state, m, semidefinite[0])
    return definite_proofs + (
        try_rule(_prove_inverse_definite, prover, m, definite_proofs[0])
        if definite_proofs and atom[0].kind == HeadKind.INVERSE
        else []
    )


def _prove_inverse_definite(prover: Prover, m: BlockMatrix, proof: ProofNode) -> ProofNode | None:
    state, inverse = prover.state, blocks.invert_matrix(prover.state, m)
    at_image = quadratic_forms.instantiate_form(
        state, m, proof, blocks.multiply_matrices(state, inverse, quadratic_forms.get_generic_vector(state, m.heights))
    )
    equality = prover.prove_goal(build_generic_form(state, inverse) - at_image.poly, NIL, 1)
    return equality and quadratic_forms.nonsingular_form(
        state, inverse, combine_linear(state, ((1, at_image), (1, equality)))
    )


def derive_form_bounds(prover: Prover, sites: list[MatchSite], strict: bool, mixed: bool) -> Iterator[ProofNode]:
    """Yield signs of norms and forms of the candidate vectors and, if `mixed`, of their sums and differences."""
    state = prover.state
    if not prover.hints.matrices and not state.generic_vectors:
        return
    generic_sizes = _get_generic_vector_sizes(state, sites)
    yield from (quadratic_forms.generic_vector_nonzero(state, sizes) for sizes in generic_sizes)
    vectors = _collect_vectors(prover, sites, generic_sizes)
    forms = find_semidefinite_forms(prover, sites if generic_sizes or mixed else [])
    yield from (proof for _, proof in forms)
    for sizes in dict.fromkeys(v.heights for v in vectors):
        candidates = list(islice((v for v in vectors if v.heights == sizes), MAX_VECTORS))
        pairs = list(combinations(candidates[:6], 2)) if mixed else []
        others = [blocks.subtract_matrices(state, *pair) for pair in pairs]
        others += [blocks.add_matrices(state, pair) for pair in pairs]
        for (m, proof), pair in product(
            [form for form in forms if form[0].heights == sizes and mixed], combinations(candidates[:4], 2)
        ):
            yield from try_rule(quadratic_forms.cauchy_schwarz_for_form, state, m, proof, *pair)
        for x, v in product([x for x in prover.hints.random_vectors if x[0].heights == sizes], candidates):
            if not any(p.is_random() for p in v.get_entries()):
                projection = blocks.multiply_matrices(state, blocks.transpose_matrix(state, v), x[0]).cells[0][0]
                yield aggregate_square(state, projection, [], x[1])
        for v in candidates + others:
            yield prove_norm_nonnegative(state, v)
            for m, proof in [pair for pair in forms if pair[0].heights == sizes]:
                yield from try_rule(quadratic_forms.instantiate_form, state, m, proof, v)
                if strict and proof.mask == POS and v in candidates:
                    squared = blocks.compute_squared_norm(state, v)
                    norm_proofs = [form for _, form in forms if form.mask == POS and form.poly == squared]
                    norm_proofs += [
                        form
                        for s in generic_sizes
                        if (form := quadratic_forms.generic_vector_nonzero(state, s)).poly == squared
                    ]
                    norm_proofs += [use_inferred_sign(state, squared)] if has_sign(state, squared, POS) else []
                    if norm_proofs:
                        yield from try_rule(quadratic_forms.instantiate_form, state, m, proof, v, norm_proofs[0])


def _collect_symbols(sites: list[MatchSite]) -> set[Symbol]:
    return {symbol for site in sites for atom in site.factors for symbol in atom[0].symbols}


def _get_generic_vector_sizes(state: ProofState, sites: list[MatchSite]) -> list[blocks.Sizes]:
    symbols = _collect_symbols(sites)
    return [sizes for sizes, generic_vector in state.generic_vectors.items() if generic_vector in symbols]


def derive_gram_bounds(state: ProofState, get_sites: Callable[[], list[MatchSite]]) -> Iterator[ProofNode]:
    """Yield the signs of the terms of a quadratic form that are squared norms, such as v' X'X v."""
    sites = get_sites() if state.generic_vectors else []
    for sizes in _get_generic_vector_sizes(state, sites):
        yield quadratic_forms.generic_vector_nonzero(state, sizes)
        for site in sites:
            for index in site.bound if site.given is None else ():
                if (component := find_squared_component(state, site, index)) is not None:
                    yield from try_rule(aggregate_square, state, component, [index])


def derive_basic_forms(prover: Prover, get_sites: Callable[[], list[MatchSite]]) -> Iterator[ProofNode]:
    """Yield the Gram bounds, and the signs of terms v' M v and tr(V' M V) with M known to be semidefinite."""
    yield from derive_gram_bounds(prover.state, get_sites)
    state, sites = prover.state, get_sites()
    forms = find_semidefinite_forms(prover, sites) if prover.hints.definite_matrices or state.generic_vectors else []
    norm_proofs = {proof.poly: proof for _, proof in forms if proof.mask == POS}
    for m, proof in forms:
        yield proof
        middle = m.cells[0][0].as_atom() if len(m.get_entries()) == 1 else None
        for site in sites if middle else ():
            for atom in [atom for atom in site.factors if middle and atom[0] is middle[0] and site.given is None]:
                if len(set(atom[1]).intersection(site.bound)) == 2 == len(atom[1]):
                    yield from try_rule(_prove_congruent_form, state, m, proof, site, atom, norm_proofs)


def derive_hinted_forms(prover: Prover) -> Iterator[ProofNode]:
    """Yield the signs of the written forms V' M V, since normalization may cancel M against an inverse in V."""
    state = prover.state
    for outer, m in prover.hints.congruent_forms[:4] if prover.hints.definite_matrices else ():
        if len(outer.widths) == 1 and m.heights == m.widths:
            for proof in try_rule(prover.prove_goal, build_generic_form(state, m), NONNEG, 1):
                column = [] if outer.widths == UNIT_SIZES else [state.create_index(ONE, outer.widths[0])]
                vector = _get_column(state, outer, column[0].to_poly() if column else ONE)
                for form_proof in try_rule(quadratic_forms.instantiate_form, state, m, proof, vector):
                    yield aggregate_proof(state, form_proof, column, None)
                if outer.widths in state.generic_vectors:
                    image = _apply_to_generic_vector(state, outer)
                    yield from try_rule(quadratic_forms.instantiate_form, state, m, proof, image)


def _prove_congruent_form(
    state: ProofState,
    m: BlockMatrix,
    proof: ProofNode,
    site: MatchSite,
    middle: Atom,
    norm_proofs: dict[Poly, ProofNode],
) -> ProofNode | None:
    i, j = middle[1]
    others = {atom: e - (atom == middle) for atom, e in site.factors.items() if (atom, e) != (middle, 1)}
    remainder = MatchSite([index for index in site.bound if index not in (i, j)], others)
    for cut in (None, *remainder.bound):
        sides = split_at_cut(state, remainder, i, j, cut)
        indexed_sides = [
            Poly({tuple([form for form in monomial if form[0][1]]): 1 for monomial in side}) for side in sides
        ]
        if indexed_sides and indexed_sides[0] == indexed_sides[1].rename_indices({j: i}):
            vector = as_matrix(state, indexed_sides[0], i, None)
            norm_proof = norm_proofs.get(blocks.compute_squared_norm(state, vector)) if norm_proofs else None
            at_vector = quadratic_forms.instantiate_form(state, m, proof, vector, *([norm_proof] if norm_proof else []))
            return aggregate_proof(state, at_vector, [cut] if cut else [], None)
    return None


def derive_difference_forms(prover: Prover) -> Iterator[ProofNode]:
    """Yield forms at u - v for written vectors u and v: most comparisons of two forms reduce to them."""
    state = prover.state
    hinted = [m for m in prover.hints.matrices if m.widths == UNIT_SIZES and _get_max_term_count(m) > 1]
    for u, v in islice(combinations(hinted, 2), 6):
        if u.heights == v.heights:
            difference = blocks.subtract_matrices(state, u, v)
            yield prove_norm_nonnegative(state, difference)
            for m, proof in [pair for pair in find_assumed_forms(prover) if pair[0].heights == difference.heights]:
                yield from try_rule(quadratic_forms.instantiate_form, state, m, proof, difference)


def _get_column(state: ProofState, m: BlockMatrix, column: Poly) -> BlockMatrix:
    return blocks.build_matrix(state, m.heights, UNIT_SIZES, lambda row, _: blocks.get_entry(state, m, row, column))


def _get_generic_column(state: ProofState, m: BlockMatrix) -> BlockMatrix:
    return _get_column(state, m, state.get_named_index("any column", ONE, m.widths[0]).to_poly())


def _apply_to_generic_vector(state: ProofState, m: BlockMatrix) -> BlockMatrix:
    return blocks.multiply_matrices(state, m, quadratic_forms.get_generic_vector(state, m.widths))


def _get_max_term_count(m: BlockMatrix) -> int:
    return max(map(len, m.get_entries()))


def prove_norm_nonnegative(state: ProofState, v: BlockMatrix) -> ProofNode:
    components = [
        aggregate_square(state, row[0], blocks.get_axis_indices(state, "row", n))
        for n, row in zip(v.heights, v.cells, strict=True)
    ]
    return (
        components[0]
        if len(components) == 1
        else combine_linear(state, tuple([(1, component) for component in components]))
    )


def _collect_vectors(prover: Prover, sites: list[MatchSite], generic_sizes: list[blocks.Sizes]) -> list[BlockMatrix]:
    state = prover.state
    implied = []
    for site in sites:
        for index in site.bound if site.given is None else ():
            components = split_at_index(state, site, index)
            if len(components) == 2 and index.low == ONE and index.high is not None and index.high != ONE:
                (row,) = blocks.get_axis_indices(state, "row", index.high)
                implied += [
                    BlockMatrix((index.high,), UNIT_SIZES, ((component.rename_indices({index: row}),),))
                    for component in components
                ]
    hinted: list[BlockMatrix] = []
    fallback: list[BlockMatrix] = []
    for m in prover.hints.matrices:
        for side in (m, blocks.transpose_matrix(state, m)):
            if side.widths == UNIT_SIZES:
                (fallback if generic_sizes else hinted).append(side)
            elif not generic_sizes and len(side.widths) == 1 and prover.hints.definite_matrices:
                fallback.append(_get_generic_column(state, side))  # for traces
            elif side.widths in generic_sizes:
                hinted.append(_apply_to_generic_vector(state, side))
    for m in prover.hints.definite_matrices if not generic_sizes else ():
        if len(m.heights) == 1 and m.heights != UNIT_SIZES:
            fallback.insert(0, _get_generic_column(state, blocks.build_identity(state, m.heights)))
    fallback.sort(key=_get_max_term_count, reverse=True)
    hinted += [quadratic_forms.get_generic_vector(state, sizes) for sizes in generic_sizes]
    hinted.sort(key=_get_max_term_count, reverse=True)
    implied.sort(key=lambda v: v.get_entries()[0].get_atoms()[0][0].size if v.get_entries()[0].get_atoms() else 0)
    multi_term = [v for v in hinted if _get_max_term_count(v) > 1]
    vectors: dict[BlockMatrix, None] = {}
    for v in [*multi_term[:4], *implied, *hinted, *fallback]:
        if not v.is_scalar() and any(v.get_entries()):
            is_negative = next(filter(None, v.get_entries())).get_leading_coefficient() < 0
            vectors[v.map_entries(Poly.__neg__) if is_negative else v] = None
    return list(vectors)
