"""Tables of equivalent spellings of commands, signs and fonts."""

from derive.terms.functions import OPERATOR_FUNCTIONS


def _build_synonyms(table: dict[str, str]) -> dict[str, str]:
    return {spelling: canonical for canonical, spellings in table.items() for spelling in spellings.split()}


def _build_command_set(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


SYNONYMS = _build_synonyms(
    {
        r"\le": r"\leq \leqslant \leqq <= ≤ ⩽ ≦",
        r"\ge": r"\geq \geqslant \geqq >= ≥ ⩾ ≧",
        r"\ne": r"\neq != ≠",
        "<": r"\lt",
        ">": r"\gt",
        "=": "==",
        ":=": r"\coloneqq \coloneq \triangleq \eqqcolon =: ≔ ≜",
        r"\equiv": "≡",
        r"\succeq": r"\succcurlyeq ⪰ ≽",
        r"\preceq": r"\preccurlyeq ⪯ ≼",
        r"\succ": "≻",
        r"\prec": "≺",
        r"\sim": r"\thicksim ∼",
        r"\approx": r"\simeq \cong ≈",
        r"\propto": "∝",
        r"\in": "∈ in",
        r"\notin": "∉",
        r"\subset": "⊂",
        r"\subseteq": "⊆",
        r"\perp": r"\bot \indep \Perp ⊥ ⟂ ⫫",
        r"\to": r"\rightarrow \longrightarrow →",
        r"\gets": r"\leftarrow \longleftarrow ←",
        r"\implies": r"\Rightarrow \Longrightarrow \therefore ⇒ ⟹",
        r"\impliedby": r"\Leftarrow \Longleftarrow",
        r"\iff": r"\Leftrightarrow \Longleftrightarrow \leftrightarrow ⇔ ⟺",
        r"\forall": "∀",
        r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm \dotso \hdots .. ... … ⋯",
        "-": "− – ‐ ‑",
        "*": r"\ast ∗",
        "/": "⁄ ∕",
        r"\div": "÷",
        r"\cdot": r"\cdotp \centerdot · ⋅ ∙",
        r"\vdots": "⋮",
        r"\times": "×",
        r"\otimes": "⊗",
        r"\cap": r"\wedge \land \& ∩ ∧",
        r"\cup": r"\vee \lor ∪ ∨",
        r"\setminus": r"\backslash \smallsetminus ∖",
        r"\neg": r"\lnot ¬",
        r"\emptyset": r"\varnothing ∅",
        r"\infty": "∞",
        r"\sum": "∑",
        r"\prod": "∏",
        r"\int": "∫",
        r"\partial": "∂",
        r"\nabla": "∇",
        r"\top": r"\intercal ⊤ ⊺",
        r"\dagger": r"\dag †",
        r"\ell": "ℓ",
        "'": r"\prime ′ ’",
        ":": r"\colon",
        "|": r"\vert",
        r"\mid": r"\given ∣",
        r"\triangle": r"\bigtriangleup △",
        r"\|": r"\Vert \parallel ‖ ∥",
        "[": r"\lbrack",
        "]": r"\rbrack",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        r"\langle": "⟨ 〈",
        r"\rangle": "⟩ 〉",
        r"\quad": r"\qquad",
        "\\\\": r"\cr \newline",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\binom": r"\dbinom \tbinom",
        r"\hat": r"\widehat",
        r"\tilde": r"\widetilde",
        r"\bar": r"\overline \widebar",
        r"\vec": r"\overrightarrow",
        r"\overset": r"\stackrel",
    }
)
GREEK = _build_command_set(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi rho varrho "
    "sigma varsigma tau upsilon phi varphi chi psi omega ell Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi "
    "Omega varkappa digamma hbar imath jmath varGamma varDelta varTheta varLambda varSigma varPhi varPsi varOmega"
)
ACCENTS = _build_command_set("hat tilde bar vec dot ddot check breve acute grave mathring underline")
# Commands that typeset their own name upright.
OPERATOR_NAMES = _build_command_set(
    "ln lg cot sec csc sinh cosh coth arcsin arccos arctan det sup inf lim limsup "
    "liminf arg argmax argmin dim ker deg gcd Pr tr Tr trace Var var Cov cov Corr corr diag sgn sign rank "
    + " ".join(OPERATOR_FUNCTIONS)
)
# Short commands that so many preambles define alike that they are read without one.
UPRIGHT_LETTERS = {r"\E": "E", r"\P": "P", r"\dd": "d"}
UPRIGHT, BOLD = r"\mathrm", r"\mathbf"
FONTS = _build_synonyms(
    {
        UPRIGHT: r"\mathrm \operatorname \mathsf \mathtt \mathup \mathit",
        BOLD: r"\mathbf \textbf \boldsymbol \bm \pmb \bold \symbf \mathbfit",
        r"\mathbb": r"\mathbb \Bbb \mathds \mathbbm",
        r"\mathcal": r"\mathcal \mathscr",
        r"\mathfrak": r"\mathfrak",
    }
)
FONT_SWITCHES = {r"\rm": UPRIGHT, r"\sf": UPRIGHT, r"\bf": BOLD, r"\cal": r"\mathcal", r"\it": ""}
TEXT_COMMANDS = _build_command_set("text textrm textnormal textup textsf texttt textit textsc mbox hbox emph")
SIZE_COMMANDS = _build_command_set("left right middle") | {
    rf"\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", *"lrm")
}
SIDED_BARS = {r"\lvert": ("|", "l"), r"\rvert": ("|", "r"), r"\lVert": (r"\|", "l"), r"\rVert": (r"\|", "r")}
# Widths in mu, of which a \quad has 18.
SPACES = {
    **dict.fromkeys(_build_command_set(", thinspace"), 3),
    **dict.fromkeys(_build_command_set(": > medspace"), 4),
    **dict.fromkeys(_build_command_set("; thickspace"), 5),
    **dict.fromkeys((r"\space", "\\ ", "\\\n", "\\\t", "\\\r", "~"), 6),
    **dict.fromkeys(_build_command_set("enspace enskip"), 9),
}
UNIT_WIDTHS = {"mu": 1, "pt": 1.8, "px": 1.4, "ex": 8, "em": 18, "mm": 5, "cm": 51, "in": 130}
END_OF_PROOF = _build_command_set("square blacksquare")  # layout only at the end of a row
# Commands that do not affect the meaning. Where they have an argument, it is typeset unchanged.
INVISIBLE = _build_command_set(
    "! limits nolimits displaystyle textstyle scriptstyle nonumber notag hline strut mathstrut allowbreak relax "
    "mathop mathrel mathbin mathord mathopen mathclose mathnormal boxed smash mathclap ensuremath "
    "small large Large normalsize footnotesize qed qedhere lefteqn allowdisplaybreaks"
)
IGNORED_ARGUMENT_COMMANDS = _build_command_set("label tag phantom hphantom vphantom vspace color textcolor noalign")
WRAPPERS = frozenset("equation split align aligned alignat alignedat gather gathered multline eqnarray flalign".split())
MATRICES = frozenset("matrix pmatrix bmatrix Bmatrix smallmatrix psmallmatrix bsmallmatrix array".split())
