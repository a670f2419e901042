"""Any text parses or raises a DeriveError."""

import random
import re

import pytest
from term_generator import TermGenerator
from test_spellings import CLAIMS, CONTEXT, SPELLINGS

from derive.errors import DeriveError
from derive.latex.declarations import parse_declarations
from derive.latex.elaboration.references import infer_default_symbol
from derive.latex.elaboration.scope import NameScope
from derive.latex.errors import ParseError
from derive.latex.formulas import parse_claims, parse_term
from derive.printing import format_declaration, to_latex
from derive.terms.statements import Context

FRAGMENTS = [
    *r"""
    { } { } {} ( ) ( ) () [ ] \{ \} | | || \| \mid \left \right \left. \right. \big \middle ^ _ ^ _ ^{} _{} ' ! , , ;
    : . .. + - - / * = = < \le \ne \in \sim \perp \cap \cup \setminus \neg \dots \dots \cdot \times \quad \\ & # #1 $
    % \% ~ \ 0 1 2 12 0.5 .5 i j n d e E P I T x X u A z f F \pi \Omega \delta \infty \Gamma \Sigma \mathbf{1} 1_n _i
    _{ij} _{i=1}^n \sum \prod \int \iint \bigcup \frac \binom \sqrt \sqrt[ \over \choose \substack \partial \nabla dx
    \frac{d}{dx} \log \max \lim \det Var Cov \mathrm \text \mathbf \operatorname \bf \rm \hat \bar \vec \overset
    \underset \underbrace \not \begin \end \begin{pmatrix} \end{pmatrix} \begin{cases} \end{cases} \begin{array}
    \end{split} \langle \rangle \lfloor \label \forall N(0,1) \text{for} \text{} \hat{} \bar{} \substack{} \hole
    \holei ² ᵢ ⁻ β ½ √ é ٣ ① ª 𝟏 ̂ 字 \٣ \² let define assume real vector( matrix(n, random independent invertible
    i=1..n k' \vdots \notin \triangle \succ \exp{ \text{\frac} \text{,} \text{1} \text{otherwise} |_{t=0} _{(i)}
    _{-i} _+ e_i \rho \dd \bigcap \{0,1\} \mathbb{R} symmetric uncorrelated disjoint orthogonal
    """.split(),
    *(" for ", " and ", " iid ", " is ", " if ", " with ", " ~ ", "\n", "\0", "\ud800", r"\text{ is symmetric}"),
]


def list_typed_formulas():
    """The spellings that the other tests read, which reach more of the reader than printed terms do."""
    return [*(text for _, texts in SPELLINGS for text in texts.split(" ; ")), *(text for text, _ in CLAIMS)]


def mutate_text(text, rng):
    tokens = re.findall(r"\\[A-Za-z]+|.", text)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(tokens) + 1)
        tokens[start : start + rng.choice([0, 0, 1, 1, 4])] = [rng.choice(FRAGMENTS) + rng.choice(["", " "])][
            : rng.randrange(4)
        ]
    return "".join(tokens)


def parse_with_all_entry_points(text, context):
    readers = (
        lambda: parse_claims(text, context),
        lambda: [parse_term(text.split(" = ")[0], NameScope(infer=infer_default_symbol)).term],
        lambda: parse_declarations([text], Context(names=context.names[:-4])).names,
    )
    for read in readers:
        try:
            assert all(to_latex(tree) for tree in read())
        except DeriveError as error:
            assert error.message
            assert not isinstance(error, ParseError) or 0 <= error.position <= len(text)


def fuzz_parsers(seed):
    rng = random.Random(seed)
    terms = TermGenerator(rng)
    context, statement = Context(names=terms.list_names()), terms.generate_statement(rng.choice([1, 2]))
    noise = "".join(rng.choice(FRAGMENTS) + rng.choice(["", " "]) for _ in range(rng.randrange(1, 8)))
    sources = (to_latex(statement), format_declaration(statement), format_declaration(rng.choice(terms.list_names())))
    for text in (
        noise,
        f"{rng.choice(['let', 'define', 'assume'])} {noise}",
        *(mutate_text(item, rng) for item in sources),
    ):
        parse_with_all_entry_points(text, context)
    typed = mutate_text(rng.choice(list_typed_formulas()), rng)
    for text in (f"{typed} = 1", f"{rng.choice(['assume', 'define h(t) =', 'define h_i ='])} {typed}"):
        parse_with_all_entry_points(text, CONTEXT)


@pytest.mark.parametrize("first", range(0, 900, 300))
def test_mutated_text_raises_only_derive_errors(first):
    for seed in range(first, first + 300):
        fuzz_parsers(seed)
