"""Messages on the meaning of LaTeX formulas."""

TEMPLATES: dict[str, str] = {
    # Algebra
    "malformed-cases": "a cases environment requires at least two rows of the form value & condition",
    "non-exhaustive-cases": r"the cases may not be exhaustive: end them with \text{{otherwise}}",
    "unsupported-inner-product": "unsupported inner product with the subscript {subscript}",
    "unsupported-rounding": "floor and ceiling functions are not supported",
    "ambiguous-block-row": "ambiguous row of blocks or product: write a pmatrix, or remove the spaces",
    "nonscalar-argument": "{function} requires a scalar argument",
    "ragged-matrix": "the rows of the matrix have different numbers of entries",
    "unsupported-matrix-ellipsis": "an ellipsis in a matrix is supported only if the matrix has one row or one column",
    "ambiguous-list": "ambiguous list, which may be a row, a column or a set: write a pmatrix",
    "unsupported-vector-range": "an ellipsis in a vector requires a range from 0 or 1 to a finite upper bound",
    "unsupported-vector-entry": "an ellipsis is supported only in a column of scalars or rows, or in its transpose",
    "adjacent-numbers": r"adjacent numbers {left} and {right}: write \cdot between them, or remove the space",
    "index-in-own-bound": "the index {index} occurs in its own bound: rename the index",
    "ambiguous-derivative-point": (
        r"${term}$ is constant, but a derivative at that point may be meant: write \left. ... \right|_{{x=a}}"
    ),
    "ambiguous-partial-subscript": "the subscript may name a parameter or an argument of ${term}$: write a fraction",
    "ambiguous-plus-superscript": "^+ on ${term}$ may be a pseudo-inverse or a positive part: write _+ or 1/x",
    "ambiguous-percent": r"a \% b may be a percentage or a remainder: write \cdot after a percentage",
    "ambiguous-digit-suffix": r"{name}{digits} is ambiguous: write {name}_{{{digits}}} or {name} \cdot {digits}",
    "ambiguous-mixed-number": r"ambiguous mixed number or product: write + or \cdot after {integer}",
    "ambiguous-denominator": r"a/bc is ambiguous: delimit the denominator with brackets or \frac",
    "unsupported-vector-product": r"unsupported operator {operator} between two columns: write x^\top y",
    "unsupported-subscript": "unsupported subscript {subscript}",
    "ambiguous-entry-superscript": (
        "ambiguous superscript {superscript}, which may apply to the matrix or to its entry: write brackets"
    ),
    "ambiguous-derivative-order": r"a bracketed superscript may be a power or a derivative: write \frac{{d}}{{dx}}",
    "ambiguous-prime-variable": r"ambiguous differentiation variable of the prime: write \frac{{d}}{{dx}}",
    "invalid-event-superscript": (
        "invalid superscript {superscript} on an event: only c, for the complement, is supported"
    ),
    "ambiguous-scalar-prime": r"a prime on a scalar is ambiguous: declare the primed name, or write \frac{{d}}{{dx}}",
    "ambiguous-transpose": r"T is declared, so ^T is ambiguous: write ^\top, or ^{{(T)}} for a power",
    "unsupported-matrix-norm": r"unsupported matrix norm: only \|A\|_F is supported",
    "unsupported-norm": "unsupported norm with the subscript {subscript}",
    # Calculus
    "undefined-dependent-variable": (
        "{name} would be held fixed in this derivative: state its dependency in a define line"
    ),
    "ambiguous-derivative-argument": (
        "ambiguous derivative: cannot determine which argument of {function} is the differentiation variable"
    ),
    "ambiguous-differential": (
        r"d is declared, so the fraction is ambiguous: write \mathrm{{d}} for a derivative, or \cdot for a product"
    ),
    "symbolic-derivative-order": "the order of a derivative must be an integer literal, not {order}",
    "unsupported-script": "unsupported script on {operator}",
    "ambiguous-derivative-bracket": (
        r"the bracket after the derivative may be an argument or a factor: write f'(a), or \cdot"
    ),
    "unsupported-differential-script": "unsupported script on {operator} in a denominator: write dx^2",
    "missing-differentiation-variable": "the differentiation variable is missing",
    "ambiguous-variable-superscript": "ambiguous superscript {superscript} on the scalar variable {variable}",
    "derivative-order-mismatch": (
        "the derivative has order {numerator} in its numerator and {denominator} in its denominator"
    ),
    "invalid-differentiation-variable": (
        "invalid differentiation variable ${variable}$: expected a symbol from a let line, or its entry or square"
    ),
    "ambiguous-operator-scope": "ambiguous scope: this factor may be inside or outside the {operator}; write brackets",
    "unsupported-superscript": "unsupported superscript on {operator}",
    "malformed-partial-derivative": (
        r"\partial is supported only in the forms \frac{{\partial y}}{{\partial x}} and \partial_x"
    ),
    "index-as-differentiation-variable": (
        r"the subscript {index} of {operator} is an index: name the variable, as in \partial_{{x_i}}"
    ),
    "ambiguous-gradient-variable": r"ambiguous differentiation variable of the gradient: write \nabla_x",
    "missing-differential": "the integral has no differential, such as dx",
    "unsupported-differential": "unsupported differential: the integration variable must be a symbol, as in dx",
    "nonscalar-integration-variable": "unsupported integral over the vector or matrix {variable}",
    "stieltjes-differential": (
        "unsupported Stieltjes differential d{variable}: write the integral with a density and dx"
    ),
    "differential-before-integrand": "the differential precedes the integrand: write the integrand before its dx",
    "missing-integration-bounds": "an integral requires a lower and an upper bound",
    "ambiguous-evaluation-scope": (
        "ambiguous scope of the evaluation bar, since an earlier summand contains {variable}: write brackets"
    ),
    "malformed-evaluation": "malformed evaluation: write [F(x)]_a^b, F(x) |_{{x=a}} or F(x, y) |_{{x=a, y=b}}",
    "duplicate-evaluation-variable": "the evaluation assigns two values to one variable",
    "ambiguous-evaluation-variable": "ambiguous evaluation variable: name it, as in [F]_{{x=a}}^b",
    "unsupported-derivative-at-point": (
        "a derivative at a point is supported only with respect to a scalar, or as a gradient"
    ),
    "bound-variable-alias": (
        "ambiguous dependency: ${alias}$ may vary with the bound variable ${variable}$; rename the variable"
    ),
    # Terms and statements
    "missing-term": "a term is missing",
    "unexpected-text": 'unexpected text "{text}" in the formula',
    "unsupported-relation-mark": "the mark {mark} on {sign} is not supported, since it may change the relation",
    "unexpected-relation": "the relation {relation} is not supported here",
    "unexpected-command": "the command {command} is not supported here",
    "unexpected-token": "{token} is not supported here",
    "unguarded-partial-term": "unsupported term ${term}$, which may be undefined outside its case or filter",
    "ellipsis-sign-mismatch": "the signs before and after the ellipsis differ",
    "unsupported-double-factorial": "the double factorial is not supported",
    "unsupported-multinomial": "multinomial coefficients are not supported",
    "ambiguous-paired-index": "ambiguous index {index}: it is free elsewhere, but the sum may bind it too",
    "ambiguous-shared-bounds": (
        "0 < a, b < 1 is ambiguous: write each chain in full, or a semicolon between two relations"
    ),
    "non-index-range": '"for" introduces index ranges, and {name} is not an index',
    "missing-upper-bound": "the range has no upper bound: write {index} = 1..n",
    "empty-formula": "there is no formula",
    "ambiguous-leading-minus": (
        "the minus sign may continue a formula or begin one: write a semicolon, or remove the break"
    ),
    "ambiguous-spacing": r"{spacing} between two factors is ambiguous: write \cdot",
    "missing-relation": r"a relation is missing, such as = or \le",
    "ambiguous-trailing-number": (
        r"the bracketed number may be a factor, an equation number or a modulus: write \cdot or \tag"
    ),
    "imposed-relation": 'the mark "set" imposes a relation: write it in an assume line',
    "chain-after-set": "a chain cannot continue from the set after {relation}",
    "unsupported-set-assumption": (
        "unsupported set membership: declare a shape in a let line, and assume a sign with an inequality"
    ),
    "event-as-number": r"expected a number, but found an event: write P(A) or \mathbf{{1}}\{{A\}}",
    "bound-random-variable": "{variable} is bound here, but random in ${moment}$: rename the bound variable",
    "malformed-notation": "{cause}",
    "unsupported-notation": "{notation} is not supported",
    # Names and functions
    "mismatched-bracket": "mismatched delimiters: {opening} is closed by {closing}",
    "not-a-function": "{name} has arguments here, but is not declared as a function",
    "definition-without-parameters": r"{name} is defined with no parameters: for a product, write \cdot",
    "wrong-argument-count": "{function} takes {expected} argument(s), not {actual}",
    "multivariate-prime": "a prime requires a function of one variable",
    "separator-mismatch": "{function} is defined with other separators between its parameters",
    "missing-arguments": "{function} is a function and requires arguments",
    "undeclared-parameter-shape": "{function} takes a scalar: declare the shape of {parameter} before its define line",
    "unsupported-diag-argument": "diag requires one column vector or a list of scalars",
    "ambiguous-function-power": "ambiguous power, which may be inside {function} or outside it: write brackets",
    "ambiguous-argument-extent": "ambiguous extent of the argument of {operator}: write brackets",
    "ambiguous-scientific-notation": (
        "ambiguous e, which may denote a power of ten or Euler's number: write 10^{{-3}}, or add spaces"
    ),
    "too-many-dimensions": "a matrix has two dimensions, not {count}",
    "zero-shape-mismatch": "the size of the zero does not match the shapes of the other operands",
    "unknown-ones-size": r"cannot infer the size of the column of ones: write \mathbf{{1}}_n",
    "range-depends-on-inner-index": "the range of {index} depends on an inner index: write the range explicitly",
    "conflicting-implied-ranges": "{index} indexes terms with different ranges: write its range explicitly",
    "non-integer-row-index": "the index of a row or a column must be an integer",
    # Probability
    "partial-family-condition": "an ellipsis in a condition must enumerate an entire family",
    "deterministic-condition": "a condition must be random or an event",
    "unsupported-distribution": "unsupported distribution: expected one of {supported}, followed by its parameters",
    "wrong-parameter-count": "{distribution} takes {expected} parameter(s), not {actual}",
    "distributed-event": "an event has no distribution",
    "unsupported-distribution-script": (
        "unsupported script in {notation}: only N takes one, the dimension of its variable"
    ),
    "invalid-tuple-component": "the components of a tuple must be scalars or column vectors",
    "missing-family-subscript": "{family} is a family and requires a subscript for each index",
    "not-random": "{term} is not random: declare it as random in its let line",
    "list-range-mismatch": "the lists have different ranges: write each on a separate line",
    "self-independence": r"a variable is not independent of itself: add for i \ne j",
    "overlapping-independent-items": (
        'the items may coincide at different values of the index: write "for each", or one item'
    ),
    "too-few-independent-items": "independence requires two terms, or a family with its range",
    "expected-event": "expected an event, such as X > 0 or a name declared as an event",
    "ambiguous-event-bounds": "0 < X, Y < 1 is ambiguous: write each chain in full",
    "ambiguous-set-precedence": "{first} and {second} together are ambiguous: write brackets",
    "unsupported-membership": r"\in is supported only before an interval, such as [0, 1), or an enumerated set",
    "unbounded-interval": "the interval requires at least one finite bound",
    "conflicting-measures": (
        "moments with different subscripts are under different distributions, and a formula has only one"
    ),
    "unsupported-measure": (
        "the subscript {subscript} may change the distribution: state the distribution in an assume line, or write "
        r"the condition explicitly, as in E[Y \mid X]"
    ),
    "too-many-moment-arguments": "{operator} has too many arguments",
    "ambiguous-expectation-power": "ambiguous power, which may be inside E or outside it: write E[(...)^2] or E[...]^2",
    "ambiguous-expectation-scope": "ambiguous scope: this factor may be inside E or outside it; write E[...]",
    "unsupported-angle-brackets": "angle brackets must enclose a random term or two columns",
    "unpaired-bars": "unpaired vertical bars in the bracket",
    "ambiguous-indicator-bracket": (
        r"ambiguous bracket after an indicator: omit it if it is an argument, or write \cdot for a product"
    ),
    # Sums, ranges and ellipses
    "unrecognized-ellipsis": "cannot infer the pattern of the ellipsis: write a sum, a product or a range",
    "nonscalar-product-ellipsis": "an ellipsis in a product is supported only between scalars",
    "ambiguous-ellipsis": (
        "more than one pattern matches the ellipsis: write more terms, or a sum, a product or a range"
    ),
    "invalid-index-name": "an index must be a single letter, as in i = 1..n",
    "incomplete-range": "incomplete range: an operand of its relation is missing",
    "duplicate-range": "the index {index} has two ranges",
    "duplicate-range-bound": "the index {index} has two {side} bounds",
    "malformed-range": r"malformed range: write i = 1..n or 1 \le i \le n",
    "range-without-index": "the range names no index",
    "malformed-range-set": r"malformed range after \in: write \{{1, \dots, n\}}",
    "unsupported-range-step": "a range must ascend in steps of 1, as in i = 1..n",
    "descending-range": "descending range: write the lower bound first, as in i = 1..n",
    "unknown-index-range": "cannot infer the range of {index}: write it explicitly, as in {index} = 1..n",
    "non-integer-size": "a size or a range bound must be an integer, and ${term}$ is not declared as one",
    "ambiguous-range": "ambiguous range: {index} has one value or no upper bound; write both bounds",
    "ambiguous-implicit-index": "cannot infer the index of {operator}: write it as a subscript",
    "unsupported-set-sum": "a sum over a set is not supported",
    "index-out-of-scope": "the index {index} is outside its sum, which ends at a + or -",
    "unsupported-range": "unsupported range of {operator}",
}
