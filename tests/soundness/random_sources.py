"""Random steps as LaTeX and as documents. Each check varies the source of a step and compares the verdicts."""

import re
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from verdict_oracle import OracleResult, report_crash

import derive
from derive.checking.claims import build_context
from derive.documents import check_documents
from derive.latex.formulas import parse_claims
from derive.printing import format_declaration, to_latex
from derive.terms import tree as t
from derive.terms.statements import ForAll, Relation
from derive.terms.substitution import get_varied_symbol, substitute

_CONFIRMED, _FLAGGED = {"proved", "conditional"}, {"refuted", "suspect"}
_TOKEN = re.compile(r"\\(?:operatorname|mathrm|text|begin|end)\{[^{}]*\}|\\[A-Za-z]+|\\.|.")
_LAYOUT = (
    (r" = ", (r" \overset{(a)}{=} ", r" \;=\; ", r" &= ", r" \stackrel{\eqref{first}}{=} ", " {}={} ")),
    (r" \+ ", (r" \, + \, ", r" \quad + ", "+")),
    (r"\\left\(", (r"\left(\,", r"\left( \displaystyle ")),
    (r"\\frac", (r"\dfrac", r"\tfrac")),
    (r"\\sum", (r"\sum\limits", r"\sum\nolimits")),
    (r"\\le\b", (r"\leq", r"\leqslant", "≤")),
    (r"\\top", (r"{\mathsf{T}}", r"\intercal")),
)
# Each changes the meaning of the token # wherever it can be read at all.
_MARKS = (r"\overset{d}{#}", r"\underset{st}{#}", r"#_{d}", r"#^{\dagger}", r"#^{*}", r"#_{Q}", r"\tilde{#}", "#'")
_MOMENT_OPERATOR = re.compile(r"[EP]|\\operatorname\{(?:var|cov)\}")
_DISPLAYS = (
    ("notes.tex", "% derive: {}", r"\[ {} \]"),
    ("notes.tex", "% derive: {}", "\\begin{{equation}}\n{}\n\\end{{equation}}"),
    ("notes.tex", "% derive: {}", "\\begin{{align*}}\n{} .\n\\end{{align*}}"),
    ("notes.md", "<!-- derive: {} -->", "\n$$\n{}\n$$"),
)
_DOCUMENT_FRAGMENTS = [
    *r"""
    $ $$ \[ \] \( \) % { } & \\ ``` <!-- --> <script> --- # \iffalse \fi \begin{align} \end{align} \begin{proof}
    \end{proof} \begin{verbatim} \begin{document} \end{document} \input{absent} \newcommand{\q}[1]{#1#1} \def\q{\q}
    \q \section{ \label{first} \eqref{first} \iff \implies \approx \text{ \verb| derive: skip Let Suppose
    """.split(),
    "\n",
    "\n\n",
]


def get_source(step):
    """Return the declaration lines and the claim of `step`, as LaTeX."""
    statements = (step.claim, *step.context.assumptions)
    symbols = dict.fromkeys(symbol for statement in statements for symbol in statement.free_symbols())
    nodes = [node for statement in statements for node in statement.walk()]
    definitions = dict.fromkeys(node for node in reversed(nodes) if isinstance(node, t.Definition))
    parameters = [symbol for definition in definitions for symbol in definition.parameters if symbol.shape]
    lines = [format_declaration(item) for item in (*symbols, *parameters, *definitions, *step.context.assumptions)]
    return list(dict.fromkeys(lines)), to_latex(step.claim)


def get_verdict(claim, given):
    try:
        return str(derive.check(claim, given).verdict)
    except derive.DeriveError:
        return "unknown"


def compare_verdicts(expected, actual, source):
    """Two verdicts on one step conflict if one confirms it and the other flags it."""
    verdicts = {expected, actual}
    is_conflict = "proved" in verdicts and bool(verdicts & _FLAGGED)
    is_conflict |= expected == "refuted" and actual in _CONFIRMED
    fault = f"{expected} becomes {actual}" if is_conflict else ""
    return OracleResult(actual, int("unknown" not in verdicts), fault, str(source))


def check_layout(step, generator):
    """Pure layout changes no verdict."""
    given, claim = get_source(step)
    for pattern, replacements in _LAYOUT:
        replacement = generator.choice(replacements)
        claim = re.sub(pattern, lambda match, text=replacement: generator.choice((match[0], text + " ")), claim)
    return compare_verdicts(
        get_verdict(step.claim, step.context.assumptions), get_verdict(claim, given), (claim, given)
    )


def check_mark(step, generator):
    """A mark on a relation sign, an operator or a name is never dropped: it changes the tree, or is an error."""
    given, claim = get_source(step)
    tokens = _TOKEN.findall(claim)
    is_markable = re.compile(
        r"[A-Za-z=<>+-]$|\\(?!left|right|quad|text|begin|end|frac|sqrt|binom|hat|bar|math)[a-zA-Z]"
    )
    index = generator.choice([index for index, token in enumerate(tokens) if is_markable.match(token)])
    mark = generator.choice(_MARKS)
    if mark.startswith("#_") and _MOMENT_OPERATOR.fullmatch(tokens[index]):
        return OracleResult("label of a measure")  # accepted only where the claim is about every measure
    marked = "".join([*tokens[:index], " ", mark.replace("#", tokens[index]), *tokens[index + 1 :]])
    try:
        context = build_context(given, text=claim)
        expected = parse_claims(claim, context)
    except derive.DeriveError:
        return OracleResult("not parsed")
    try:
        actual = parse_claims(marked, context)
    except derive.DeriveError:
        return OracleResult("parse error", 1)
    return OracleResult("parsed", 1, "a mark is dropped" if actual == expected else "", marked)


def check_related_symbols(step, generator):
    """With an equation on a variable of the step, spelling and order change no verdict."""
    nodes = list(step.claim.walk())
    variables = [
        get_varied_symbol(node.variable) for node in nodes if isinstance(node, t.Derivative | t.IntervalOperator)
    ]
    scalars = [s for s in step.claim.free_symbols() if s.kind is t.Kind.REAL and not (s.shape or s.ranges)]
    variable = generator.choice([symbol for symbol in variables if not symbol.shape] or [t.Symbol("u")])
    other = generator.choice([symbol for symbol in scalars if symbol is not variable] or [t.Symbol("v")])
    left = t.Expectation(other) if other.random and generator.random() < 0.7 else other
    right = 2 * variable + 1
    spellings = [(left, right), (right, left), (left - right, t.ZERO), (variable, (left - 1) / 2)]
    results = []
    for sides in generator.sample(spellings, 2):
        assumptions = [*step.context.assumptions, Relation("=", *sides)]
        generator.shuffle(assumptions)
        results.append(derive.check(_rename_indices(step.claim) if results else step.claim, assumptions))
    source = ([str(item) for item in assumptions], str(step.claim))
    if len({result.reason.startswith("ambiguous dependency") for result in results}) > 1:
        return OracleResult("unknown", 1, "an ambiguity depends on spelling", str(source))
    return compare_verdicts(*(str(result.verdict) for result in results), source)


def _rename_indices(node):
    if isinstance(node, t.Symbol | t.Definition):
        return node
    node = node.map_children(_rename_indices)
    if not isinstance(node, t.BigOperator):
        return node
    index = t.Symbol(rf"\check{{{node.range.index.name}}}", node.range.index.kind)
    if index in node.walk():
        return node
    return type(node)(substitute(node.body, {node.range.index: index}), t.Range(index, *node.range.get_fields()[1:]))


def _render_document(step, generator):
    name, comment, display = generator.choice(_DISPLAYS)
    given, claim = get_source(step)
    return name, "\n".join([*map(comment.format, given), display.format(claim), ""])


def _check_text(name, text):
    with TemporaryDirectory() as directory:
        path = Path(directory, name)
        path.write_text(text, encoding="utf-8")
        return check_documents({path: path.parent}, jobs=1)


def check_document(step, generator):
    """A fully declared step gets no verdict in a document that conflicts with its verdict as a claim."""
    name, text = _render_document(step, generator)
    report = _check_text(name, text)
    if report.errors or len(report.steps) != 1:
        return OracleResult("not parsed")
    return compare_verdicts(
        get_verdict(step.claim, step.context.assumptions), str(report.steps[0].result.verdict), text
    )


def check_corrupt_document(step, generator):
    """Any text gives a report, with no exception and no internal fault."""
    name, text = _render_document(step, generator)
    tokens = re.findall(r"\\[A-Za-z]+|.", 2 * text, flags=re.S)
    for _ in range(generator.choice((1, 2, 3, 8))):
        start = generator.randrange(len(tokens) + 1)
        tokens[start : start + generator.choice((0, 0, 1, 4))] = [generator.choice(_DOCUMENT_FRAGMENTS) + " "]
    faults = [step.result.reason for step in _check_text(name, "".join(tokens)).steps if step.result.fault]
    return OracleResult("reported", 1, "an internal fault" if faults else "", f"{faults} {''.join(tokens)}")


CHECKS = {
    "layout": check_layout,
    "marks": check_mark,
    "related-symbols": check_related_symbols,
    "documents": check_document,
    "corrupt-documents": check_corrupt_document,
}


def run_check(name, step, seed):
    if not isinstance(step.claim.body if isinstance(step.claim, ForAll) else step.claim, Relation):
        return OracleResult("not a relation")
    try:
        return CHECKS[name](step, Random(seed))
    except Exception as error:
        return report_crash("crash", error)
