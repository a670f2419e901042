"""Extract type hints from sentences such as "let $A$ be an $m \\times n$ matrix"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from derive.documents.model import ProseCue, Wording
from derive.documents.structure import wording
from derive.documents.structure.cues import classify_lead_in, find_letters, is_bare_conclusion, is_supposition
from derive.latex.elaboration.patterns import get_name_key, is_name
from derive.latex.syntax import RELATIONS, AtomKind, TexAtom, split_atoms, to_latex
from derive.latex.syntax.atoms import COMPARISONS, strip_layout
from derive.terms import tree as t

Size = tuple[list[TexAtom], ...]  # one for a vector, two for a matrix

# In a sentence, the formula with the number k stands as ⟦k⟧.
_NAMES = r"⟦\d+⟧(?:(?:,| and|, and) ⟦\d+⟧){0,8}"
_ADJECTIVE = r"(?!(?:of|the|an?|and|or|is|be|are|with|in|to|for|by|as|from|that|let|where) )[\w-]+,? "
_NOUN = r"(?:matri(?:x|ces)|vectors?|variables?|scalars?|constants?|numbers?|events?)\b"
_PHRASE = rf"(?P<phrase>(?:{_ADJECTIVE}){{0,3}}(?:⟦(?P<size>\d+)⟧(?:-dimensional)? )?(?:{_ADJECTIVE}){{0,4}}{_NOUN})"
_TYPE_PREDICATE = re.compile(rf"(?<!of )(?P<names>{_NAMES}) (?:is|be|are|denotes?) (?:an? |the |two |some )?{_PHRASE}")
_APPOSITION = re.compile(rf"(?<![\w⟧-]){_PHRASE} (?P<names>{_NAMES})(?!-dim)")
_PROPERTY_PREDICATE = re.compile(
    rf"(?P<names>{_NAMES}) (?:is|be|are) (?:an? |also )?(?P<phrase>constant|symmetric|positive[ -](?:semi-?)?definite)"
)
_MOMENT = re.compile(
    rf"(?<!of )(?P<names>{_NAMES})[^⟦;:]{{0,80}}? (?:with|ha(?:s|ve|ving)) (?:an? |common |finite )*"
    r"(?:(?:mean|variance) (?:⟦\d+⟧|\w+),? and (?:finite |common )?)?"
    r"(?P<moment>mean|expectation|expected value|variance) ⟦\d+⟧$"
)
_SYMMETRIC = re.compile("symmetric|definite|covariance|precision|correlation|diagonal")
_MAY_BE_SYMMETRIC = re.compile(f"{_SYMMETRIC.pattern}|projection|residual-forming|hat matrix|Hessian|kernel|Gram")
_INDEPENDENT = re.compile(r"(?<!linearly )(?<!conditionally )\b(?:independent|independence|i\.?i\.?d)\b")
_NEGATION = re.compile(r"\b(?:not|non|necessarily|dependent)\b")
_WEAKER_INDEPENDENCE = re.compile(r"\b(?:pairwise|conditional\w*)\b|\bindependent,? given\b")
_INDEPENDENT_OF = re.compile(r"(⟦\d+⟧),? (?:is |be |are )?(?:\w+ly )?independent (?:of|from) (⟦\d+⟧)")
_ASYMMETRIC = re.compile(r"\b(?:skew|anti|non|cross|tri|bi|block|off|a|in|not )-?(?:symmetric|definite|covar|diagonal)")
_NON_REAL_NOUN = r"(?:complex (?:number|variable)|operator|quaternion|elements? of (?:an?|the) (?:group|ring))s?\b"
_NON_REAL = re.compile(rf"(?<!of )({_NAMES}) (?:is|be|are) (?:an? |two )?{_NON_REAL_NOUN}|{_NON_REAL_NOUN} ({_NAMES})")
_KIND = rf"(?:an? |the |two |some |any |arbitrary |real |random |⟦\d+⟧(?:-dimensional)? )*(?:{_NOUN}|real\b|random\b)"
# A predicate or an adjective that says more of a symbol than its kind.
_CONSTRAINT = re.compile(
    rf"(?<!of ){_NAMES},? (?:is|be|are|ha(?:s|ve)|follows?) (?!given by|equal to|{_KIND}\W*$)\S"
    r"|\b(?:independen|i\.?i\.?d|uncorrelated|disjoint|exclusive|positiv|(?:non-?)?negativ|symmetric|definite|ortho"
    r"|diagonal|idempotent|projection|eigen|unit\b|integer|cent(?:er|r)ed|standard|normal|Gaussian|distributed)"
)


@dataclass
class ProseHints:
    """Hints by `get_hint_key` of each name. The key of x_1, ..., x_n is `x_`."""

    shape_classes: dict[str, str] = field(default_factory=dict)  # "scalar", "vector" or "matrix"
    sizes: dict[str, Size] = field(default_factory=dict)
    random: dict[str, bool] = field(default_factory=dict)
    symmetric: set[str] = field(default_factory=set)
    independent: list[list[str]] = field(default_factory=list)
    has_symmetry_cue: bool = False
    asymmetric: set[str] = field(default_factory=set)
    non_real_names: set[str] = field(default_factory=set)
    constrained_symbols: set[str] = field(default_factory=set)  # the prose states more than their kind
    cues: dict[TexAtom, Wording] = field(default_factory=dict)  # see `get_wording`
    _sentence_index: int = 0
    _reference_indices: dict[str, int] = field(default_factory=dict)
    _reset_indices: dict[str, int] = field(default_factory=dict)
    _pending_atoms: list[TexAtom] = field(default_factory=list)  # the first of each run in the current sentence
    _previous_atoms: list[TexAtom] = field(default_factory=list)  # those of the last sentence that had a run
    _previous_cue: ProseCue = ProseCue.NONE  # of the previous sentence
    _is_announced: bool = False  # the previous sentence refers to the display after it
    _has_constraint: bool = False
    _follows_unparsed_prose: bool = False  # the previous sentence has no formula, and its words are not neutral

    def get_wording(self, sides: Sequence[list[TexAtom]]) -> Wording:
        """Return the wording around the run with these `sides`."""
        first_atom = next((side[0] for side in sides[:2] if side), None)
        return self.cues.get(first_atom, Wording()) if first_atom else Wording()

    def record_sentence(self, sentence: str, formulas: Sequence[list[TexAtom]], is_given: bool) -> None:
        """Record the hints in `sentence`. Unless it `is_given`, it supplies types but no assumptions."""
        self.has_symmetry_cue = self.has_symmetry_cue or bool(_MAY_BE_SYMMETRIC.search(sentence))
        self._record_references(sentence, formulas)
        self._record_cues(sentence, formulas)
        if "⟦" not in sentence:
            return
        self._record_constrained_symbols(sentence, formulas)
        for groups in _NON_REAL.findall(sentence):
            self.non_real_names.update(_extract_names("".join(groups), formulas))
        if re.search(f"{_NOUN}|symmetric|definite", sentence):
            matches = (pattern.finditer(sentence) for pattern in (_TYPE_PREDICATE, _APPOSITION, _PROPERTY_PREDICATE))
            for match in chain.from_iterable(matches):
                size = formulas[int(number)] if (number := match.groupdict().get("size")) else None
                for name in _extract_names(match["names"], formulas):
                    self._record_description(name, match["phrase"], size, is_given)
        if is_given and _INDEPENDENT.search(sentence) and not _NEGATION.search(sentence):
            self.independent += _find_independent_groups(sentence, formulas)
        if _ASYMMETRIC.search(sentence):
            self.asymmetric.update(_extract_names(sentence, formulas))

    def _record_references(self, sentence: str, formulas: Sequence[list[TexAtom]]) -> None:
        """Record the names that `sentence` may reintroduce. Earlier wordings keep the old dictionaries."""
        self._sentence_index += 1
        is_retraction = wording.is_retraction(sentence)
        subjects = [formula for formula in formulas if not any(atom.is_sign("=") for atom in formula)]
        subjects += [[atom] for atom in self._previous_atoms if is_retraction]
        self._previous_atoms = self._pending_atoms or self._previous_atoms
        if not subjects or wording.is_neutral(sentence):
            return
        indices = {name: self._sentence_index for formula in subjects for name in extract_formula_names(formula)}
        self._reference_indices = self._reference_indices | indices
        if is_retraction or wording.is_generalisation(sentence):
            self._reset_indices = self._reset_indices | indices

    def _record_cues(self, sentence: str, formulas: Sequence[list[TexAtom]]) -> None:
        """Record the wording of each pending run. A display ends its sentence, so all of `sentence` precedes it."""
        is_continuation = re.fullmatch(r"\W*(?:and|or)\W*", sentence) or (self._is_announced and not sentence.strip())
        display_cue = self._previous_cue if is_continuation else classify_lead_in(sentence)
        suppositions = tuple(
            tuple(formula)
            for index, formula in enumerate(formulas)
            if is_supposition(sentence.partition(f"⟦{index}⟧")[0])
        )
        for atom in self._pending_atoms:
            index = next((index for index, formula in enumerate(formulas) if atom in formula), None)
            prefix, _, suffix = sentence.partition(f"⟦{index}⟧")
            is_inline = index is not None
            self.cues[atom] = Wording(
                classify_lead_in(prefix) if is_inline else display_cue,
                self._has_constraint,
                is_bare=not any(map(str.isalpha, prefix)),
                is_neutral=wording.is_neutral(prefix)
                and not (self._follows_unparsed_prose and is_bare_conclusion(prefix)),
                is_stipulated=bool(is_continuation) or wording.is_stipulation(prefix),
                is_asserted=wording.is_inline_assertion(prefix, suffix) if is_inline else not wording.is_hedged(prefix),
                suppositions=suppositions,
                refers_to_matrices=not formulas and bool(re.search(r"\b[Mm]atri(?:x|ces)\b", sentence)),
                sentence_index=self._sentence_index,
                reference_indices=self._reference_indices,
                reset_indices=self._reset_indices,
            )
        self._has_constraint = self._has_constraint or display_cue is ProseCue.CONSTRAINT
        if sentence.strip() or self._pending_atoms:
            self._follows_unparsed_prose = not (formulas or self._pending_atoms or wording.is_neutral(sentence))
        self._previous_cue, self._pending_atoms = display_cue, []
        self._is_announced = bool(re.search(r"\b(?:following|follows|below)\b", sentence))

    def _record_constrained_symbols(self, sentence: str, formulas: Sequence[list[TexAtom]]) -> None:
        is_constraining = bool(_CONSTRAINT.search(sentence))
        for index, formula in enumerate(formulas):
            signs = {atom.text for atom in formula if atom.kind is AtomKind.SIGN and atom.text in RELATIONS}
            is_kind = signs == {r"\in"} and formula[-1].text == r"\mathbb{R}" and not formula[-1].get_script("_")
            # A relation in a supposition does not become a premise.
            is_supposed = bool(signs) and is_supposition(sentence.partition(f"⟦{index}⟧")[0])
            if is_constraining or (not is_kind and (is_supposed or signs.difference(COMPARISONS))):
                self.constrained_symbols |= find_letters(formula)

    def record_formula(self, left: list[TexAtom], sign: str, right: list[TexAtom]) -> None:
        """Record the shape in `A \\in \\mathbb{R}^{m \\times n}`, or the randomness in `X \\sim ...`."""
        self._pending_atoms += (left or right)[:1]
        for name in extract_formula_names(left):
            if sign == r"\sim":
                self.random.setdefault(name, True)
            elif sign == r"\in" and len(right) == 1 and right[0].text == r"\mathbb{C}":
                self.non_real_names.add(name)
            elif sign == r"\in" and len(right) == 1 and right[0].text == r"\mathbb{R}":
                size = right[0].get_script("^")
                is_sized = bool(size) and not size[0].is_sign("+")
                self._record_description(name, "vector" if is_sized else "scalar", size if is_sized else None, True)

    def _record_description(self, name: str, phrase: str, size: list[TexAtom] | None, is_given: bool) -> None:
        noun = phrase.split()[-1]
        sizes = tuple(split_atoms(size, [r"\times"])) if size else ()
        shape_class = "matrix" if noun.startswith("matri") else "vector" if noun.startswith("vector") else ""
        if shape_class and len(sizes) in (1, 2) and all(sizes):
            self.sizes.setdefault(name, sizes)
            shape_class = "matrix" if len(sizes) == 2 and to_latex(sizes[1]) != "1" else "vector"
        if shape_class or noun.startswith(("scalar", "number")):
            self.shape_classes.setdefault(name, shape_class or "scalar")
        if "constant" in phrase or "non-random" in phrase or "fixed" in phrase:
            self.random.setdefault(name, False)
        elif "random" in phrase:
            self.random.setdefault(name, True)
        if is_given and _SYMMETRIC.search(phrase):
            self.symmetric.add(name)


def get_hint_key(symbol: t.Symbol | t.Definition) -> str:
    return f"{symbol.name}_" if symbol.ranges else symbol.name


def _find_independent_groups(sentence: str, formulas: Sequence[list[TexAtom]]) -> list[list[str]]:
    """Return the groups of names that `sentence` says are mutually independent."""
    if _WEAKER_INDEPENDENCE.search(sentence):
        return []
    pairs = _INDEPENDENT_OF.findall(sentence)
    groups = [names for pair in pairs if len(names := _extract_names("".join(pair), formulas)) == 2]
    is_one_statement = len(_INDEPENDENT.findall(sentence)) == 1
    for clause in [sentence] if is_one_statement else re.split(r"[,;] and |; ", sentence):
        if _INDEPENDENT.search(re.sub(r"independent (?:of|from) ⟦", "", clause)):
            groups.append(_extract_names(re.split(r"independent (?:of|from) ⟦", clause)[0], formulas))
    return groups


def extract_moment(sentence: str, formulas: Sequence[list[TexAtom]], value: str) -> str:
    """Return `E[X] = \\mu` if `sentence` ends like "$X$ has mean $\\mu$", or "". Its last formula is `value`."""
    match = _MOMENT.search(sentence[-200:]) if formulas[-1] else None
    if not match or _NEGATION.search(match[0]) or len(names := _extract_names(match["names"], formulas)) != 1:
        return ""
    name = f"{names[0]}i" if names[0].endswith("_") else names[0]
    return (r"\operatorname{var}" if match["moment"] == "variance" else r"\mathbb{E}") + f"[{name}] = {value}"


def _extract_names(text: str, formulas: Sequence[list[TexAtom]]) -> list[str]:
    return [name for number in re.findall(r"⟦(\d+)⟧", text) for name in extract_formula_names(formulas[int(number)])]


def extract_formula_names(atoms: list[TexAtom]) -> list[str]:
    """Return the hint keys of the names that `atoms` lists before its first relation sign."""
    fragments = split_atoms(strip_layout(split_atoms(atoms, RELATIONS)[0]), [",", ";"])
    names = [item for item in fragments if len(item) == 1 and item[0].kind is AtomKind.LETTER and is_name(item)]
    if len(names) + sum(to_latex(fragment) == r"\dots" for fragment in fragments) < len(fragments):
        return []
    if len(names) < len(fragments) or any(to_latex(name[0].get_script("_")) in ("i", "j", "ij") for name in names):
        return [f"{name[0].text}_" for name in names[:1]]
    return [get_name_key(name) for name in names]
