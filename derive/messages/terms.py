"""Messages on terms, their shapes, their names and their conversion from and to SymPy."""

TEMPLATES: dict[str, str] = {
    "boolean-operand": (
        "expected a formula, got the Python value {value}: write Eq(a, b) for a == b, and Ne(a, b) for a != b"
    ),
    "string-operand": (
        "expected {expected}, got the string {value}: declare symbols with real(...) or a similar function"
    ),
    "invalid-operand-type": "expected {expected}, got a value of type {type}",
    "term-as-statement": "expected a statement, such as Eq(a, b) or a <= b, got the term {term}",
    "non-finite-number": "{value} is not a real number: for an infinite bound, write derive's infinity",
    "decimal-exponent-limit": "{value} exceeds the limit of {limit} digits",
    "rounded-float": (
        'the float {value} is rounded: write it exactly (with derive\'s pi, sqrt and log), or number("{value}") for '
        "exactly these digits"
    ),
    "rounded-fraction": "the float {value} is rounded: write {exact}",
    "ambiguous-dependency": (
        "ambiguous dependency: the assumption ${assumption}$ relates ${symbol}$ to the variable ${variable}$: use a"
        " define line or substitute it, or, to hold it fixed, write a partial derivative or rename the variable"
    ),
    "ambiguous-distribution-dependency": (
        "ambiguous dependency: the assumption ${assumption}$ relates the distribution of ${symbol}$ to the variable"
        " ${variable}$: substitute the value of the moment"
    ),
    "relation-truth-value": (
        "a relation has no truth value in Python: write 0 < p < 1 as two relations in a list, [0 < p, p < 1], and "
        "Max and Min for max and min"
    ),
    "subscript-count-mismatch": "{name} takes {expected} subscripts, not {actual}",
    "subscripted-scalar": "{name} is a scalar and has no subscripts: declare a family with over=(i, 1, n)",
    "call-arity-mismatch": "{name} takes {expected} arguments, not {actual}",
    "term-not-callable": "{term} is not a function: write * for a product",
    "optimum-size-mismatch": "point has {point_count} components, but over has {variable_count} variables",
    "optimum-variable-in-point": "point contains the optimization variable {name}: use a different symbol for over",
    "empty-conjunction": "all_of needs at least one statement",
    "invalid-name-type": 'a name must be a non-empty string, such as "x", not {value}',
    "function-and-family": "{name} can be a function (of=...) or a family (over=...), not both",
    "variable-not-symbol": "{term} is not a declared symbol, so it cannot be a variable",
    "repeated-variable": "the variable {symbol} is listed twice",
    "invalid-range-tuple": "a range is written (i, 1, n), or (j, 1, n, i) to exclude j = i",
    "repeated-range-index": "the index {name} has two ranges: use a different index for one of them",
    "range-forward-reference": "the range of {name} may refer only to the indices before it",
    "non-integer-range-index": 'the index {name} must be an integer: declare it with integer("{name}")',
    "control-character-in-name": (
        'the name {name} contains a control character: write LaTeX as a raw string, r"\\beta"'
    ),
    "substitution-in-derivative": (
        "cannot substitute into a derivative with respect to {name}: it would change which symbols are held fixed"
    ),
    "random-value-in-moment": "cannot substitute the random term ${value}$ for the constant ${name}$ in ${moment}$",
    "substitution-in-moment": (
        "cannot substitute ${value}$ for ${name}$ in ${moment}$, which depends on the distribution of ${name}$"
    ),
    "invalid-derivative-variable": (
        "the variable of a derivative must be a declared symbol, or an entry or the square of one"
    ),
    "zero-changes-shape": "substituting 0 would change the shape of ${term}$",
    "missing-subscripts-or-arguments": "{name} is used without its subscripts or arguments",
    "unsupported-derivative-layout": (
        "this layout of a derivative is not checked: differentiate a column with respect to a column"
    ),
    "unsupported-matrix-operand": "{operation} is not checked",
    "identity-size-unknown": "cannot infer the size of I: write I_n",
    "unsized-zero": "cannot infer the size of 0, so it has no entries, rows or columns",
    "ragged-matrix-rows": "the rows of a matrix have different numbers of entries",
    "bound-variable-is-size": "the bound variable ${variable}$ is also a size of ${symbol}$: rename the variable",
    "variable-in-symbol-name": (
        "ambiguous dependency: the name ${symbol}$ contains the variable ${variable}$: define it, or rename it"
    ),
    "name-is-formula": "the name ${name}$ reads as a formula: choose another name, or define one for the formula",
    "name-contains-variable": (
        "the name ${name}$ contains the variable ${variable}$ but does not vary with it: declare a family with "
        "over=(...) or a function, or rename it"
    ),
    "name-collision": "${name}$ denotes two different terms: rename one of them",
    "name-is-element": "${name}$ reads as an element of ${other}$, which is a different symbol: rename one",
    "name-is-power": "the name ${name}$ reads as a power of ${other}$, which is a different symbol: rename one",
    "name-is-built-in": "the name ${name}$ also denotes the built-in function in ${term}$: rename it",
    "term-not-analytic": "${term}$ is not known to be analytic",
    "unsupported-sympy-expression": "unsupported SymPy expression {expression}: {cause}",
    "unsupported-sympy-feature": "derive has no {feature}",
    "sympy-construction-failed": "SymPy has no form for {term}: {error}",
    "no-sympy-equivalent": "SymPy has no form for {term}",
    "sympy-implicit-assumption": (
        "a term cannot store its SymPy assumptions: declare the symbol with derive and state them as assumptions"
    ),
    "sympy-undeclared-integer": "it is used as an integer: create it with {keywords}",
    "sympy-dummy-operand": "a term identifies a symbol by its name: use a Symbol instead of a Dummy",
    "sympy-matrix-operand": "the operands must be scalars, not matrices",
    "sympy-invalid-assumption": (
        "an assumption must be a relation or a predicate of Q that SymPy has not evaluated to False"
    ),
    "sympy-missing-symmetry": "derive's positive definite matrices are symmetric, so give Q.symmetric too",
    "sympy-non-column-operand": "the operands must be column vectors",
    "sympy-null-condition": "it conditions on one value of a continuous variable",
    "sympy-invalid-event": "an event must be a Boolean combination of relations",
    "sympy-name-collision": (
        "two different symbols have this name: they differ in assumptions, shape or distribution, or one is an Idx"
    ),
    "sympy-index-count-mismatch": "it is used with different numbers of indices",
    "sympy-conflicting-assumptions": "it is used as a real number or an integer, which its assumptions exclude",
    "sympy-real-index": "it is declared real and used as an index: create it with integer=True",
    "sympy-bernoulli-values": "its success and failure values are not 1 and 0",
    "sympy-random-parameter": "a parameter of its distribution is random",
    "sympy-unsupported-assumption": "derive cannot assume {assumptions}",
    "sympy-zero-factor": "it has an unevaluated scalar factor 0: use ZeroMatrix",
    "sympy-evaluated-relation": (
        "SymPy has already evaluated the relation and discarded its sides: write it as Eq(a, b, evaluate=False)"
    ),
    "sympy-non-real-number": "it is not a real number",
    "sympy-nested-relation": "an operand of a relation must be a scalar or a matrix",
    "sympy-zero-size": "a size must be at least 1",
    "sympy-varying-symbol": "its shape or distribution depends on the variable of a sum, an integral or a derivative",
    "sympy-varying-range": "its range depends on a bound variable",
    "sympy-matrix-power": "derive has only integer powers of a matrix",
    "sympy-missing-bounds": "it needs a lower and an upper bound",
    "sympy-matrix-product": "derive has only products of scalars over a range",
    "sympy-symbolic-order": "its order is not a number",
    "sympy-derivative-layout": "SymPy uses a different layout for the derivative of a matrix with respect to a matrix",
    "sympy-zero-blocks": "one of its rows or columns has only zero blocks",
    "sympy-rounded-float": "this Float is rounded: write it as a Rational",
}
