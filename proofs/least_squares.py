"""Likelihood, least squares and projection, following lecture 23 of MIT's 18.650."""

from derive import (
    Corollary,
    Eq,
    Example,
    Fallacy,
    Lemma,
    Ne,
    Product,
    Sum,
    Theorem,
    all_of,
    blocks,
    column,
    count,
    define,
    exists,
    exp,
    fitted_line,
    given,
    grad,
    iff,
    integer,
    invertible,
    log,
    matrix,
    maximises,
    minimises,
    norm,
    number,
    pi,
    pinv,
    positive,
    projection,
    prose,
    real,
    row,
    section,
    sqrt,
    title,
    vector,
)

n, k = count("n, k")
i, j = integer("i, j")
each = (i, 1, n)
X = matrix(r"\mathbb{X}", n, k)
Y = vector("Y", n)
beta, b = vector("beta, b", k)
sigma = positive("sigma")

title("Least squares")
prose(r"""
    We have $n$ observations, each with $k$ features and one response, and we want to predict the response by a linear
    function of the features. Why should we choose its coefficients by squared error, how do we find them, and what
    does the answer look like? These notes follow lecture 23 of MIT's 18.650.

    The responses form a column $Y$. The features form the $n \times k$ matrix $\mathbb{X}$, with one row for each
    observation.
""")


section("Why squared error?")

x = define("X", row(X, i).T, "As a column, the features of one observation are", over=each)
error = Y[i] - x[i].T * beta
S = define("S", Sum(error**2, each), r"The squared error of the coefficients $\beta$ is", of=beta)


def density(deviation):
    """The Gaussian density of the i-th response."""
    return 1 / (deviation * sqrt(2 * pi)) * exp(-(error**2 / (2 * deviation**2)))


p = define(
    "p",
    Product(density(sigma), each),
    r"""
        Our model is that the responses are independent and Gaussian, with means $X_i^\top \beta$ and one fixed
        standard deviation $\sigma > 0$. The likelihood is then a product of densities,
    """,
    of=beta,
)

log_likelihood = Lemma(
    "The log-likelihood",
    Eq(log(p(beta)), -(S(beta) / (2 * sigma**2)) - n * log(sigma * sqrt(2 * pi))),
)
(
    log_likelihood.chain(log(p(beta)))
    .eq(Sum(log(density(sigma)), each), "the log of a product")
    .eq(Sum(-(error**2 / (2 * sigma**2)) - log(sigma * sqrt(2 * pi)), each))
    .eq(-(S(beta) / (2 * sigma**2)) - n * log(sigma * sqrt(2 * pi)))
)

mle = Theorem(
    "Maximum likelihood is least squares",
    iff(maximises(beta, p(b), over=b), minimises(beta, S(b), over=b)),
)
ratio = mle.chain(log(p(beta)) - log(p(b))).eq(
    (S(b) - S(beta)) / (2 * sigma**2), "the constants cancel", by=[log_likelihood, log_likelihood.at({beta: b})]
)
with mle.suppose(maximises(beta, p(b), over=b)):
    mle.hence(S(b) >= S(beta), "the logarithm is increasing")
with mle.suppose(minimises(beta, S(b), over=b), "Now the converse."):
    mle.hence(p(b) <= p(beta), "the exponential is increasing")

sigmas = positive("sigma", over=each)
q = define(
    "q",
    Product(density(sigmas[i]), each),
    r"""
        The noise may instead depend on the features. If observation $i$ has a known standard deviation
        $\sigma_i = \sigma(X_i) > 0$, which does not depend on $\beta$, the likelihood is
    """,
    of=beta,
)
Z = define("Z", Sum((error / sigmas[i]) ** 2, each), "and what matters is the sum of the squared z-scores,", of=beta)

unequal_noise = Theorem(
    "With unequal noise, minimise the squared z-scores",
    iff(maximises(beta, q(b), over=b), minimises(beta, Z(b), over=b)),
)
weighted = (
    unequal_noise.chain(log(q(beta)))
    .eq(Sum(log(density(sigmas[i])), each), "the log of a product")
    .eq(-(Z(beta) / 2) - Sum(log(sigmas[i] * sqrt(2 * pi)), each))
)
unequal_noise.hence(Eq(log(q(beta)) - log(q(b)), (Z(b) - Z(beta)) / 2), by=weighted.at({beta: b}))
with unequal_noise.suppose(maximises(beta, q(b), over=b)):
    unequal_noise.hence(Z(b) >= Z(beta), "the logarithm is increasing")
with unequal_noise.suppose(minimises(beta, Z(b), over=b), "Now the converse."):
    unequal_noise.hence(q(b) <= q(beta), "the exponential is increasing")


section("The normal equations")

L = define("L", norm(Y - X * beta) ** 2, "In matrix form, the loss is", of=beta)

matrix_form = Lemma("The squared error is a squared length", Eq(S(beta), L(beta)))
matrix_form.chain(S(beta)).eq(Sum((Y - X * beta)[i] ** 2, each), "row by row").eq(L(beta))

equally_likely = Corollary("Equal likelihoods have equal losses", Eq(L(b), L(beta)), assuming=Eq(p(b), p(beta)))
equally_likely.chain(L(b)).eq(S(b), by=matrix_form.at({beta: b})).eq(S(beta), by=ratio).eq(L(beta), by=matrix_form)

gradient = Theorem(
    "The gradient of the loss",
    all_of(
        Eq(grad(L(beta), beta), -2 * X.T * (Y - X * beta)),
        Eq(grad(L(beta), beta), 2 * (X.T * X * beta - X.T * Y)),
    ),
)
(
    gradient.chain(grad(L(beta), beta))
    .eq(grad(Y.T * Y - 2 * beta.T * X.T * Y + beta.T * X.T * X * beta, beta), "multiply out")
    .eq(-2 * X.T * Y + 2 * X.T * X * beta)
    .eq(-2 * X.T * (Y - X * beta))
)
gradient.hence(Eq(grad(L(beta), beta), 2 * (X.T * X * beta - X.T * Y)))

prose(r"""
    The gradient vanishes just when $\mathbb{X}^\top \mathbb{X} \beta = \mathbb{X}^\top Y$. These are the normal
    equations. A zero gradient alone does not make a minimum, so we compare a solution with every rival $b$.
""")
normal = Eq(X.T * X * beta, X.T * Y)

excess_loss = Lemma("What a rival loses", Eq(L(b), L(beta) + norm(X * (beta - b)) ** 2), assuming=normal)
(
    excess_loss.chain(L(b))
    .eq(norm(Y - X * beta + X * (beta - b)) ** 2, "add and subtract the fit")
    .eq(L(beta) + 2 * (beta - b).T * X.T * (Y - X * beta) + norm(X * (beta - b)) ** 2, "multiply out")
    .eq(L(beta) + norm(X * (beta - b)) ** 2, "the normal equations")
)

beta_0 = define(r"\beta_0", pinv(X) * Y, "Every matrix has a pseudo-inverse, which gives us one solution:")
solvable = Lemma("The normal equations have a solution", Eq(X.T * X * beta_0, X.T * Y))
(
    solvable.chain(X.T * X * beta_0)
    .eq(X.T * (X * pinv(X)).T * Y, r"$\mathbb{X} \mathbb{X}^+$ is symmetric")
    .eq((X * pinv(X) * X).T * Y)
    .eq(X.T * Y, r"$\mathbb{X} \mathbb{X}^+ \mathbb{X} = \mathbb{X}$")
)

normal_equations = Theorem("The minimisers solve the normal equations", iff(minimises(beta, L(b), over=b), normal))
with normal_equations.suppose(normal):
    normal_equations.chain(L(b)).eq(L(beta) + norm(X * (beta - b)) ** 2, by=excess_loss).ge(L(beta))
normal_equations.remark(r"For the converse, compare $\beta$ with the solution $\beta_0$.")
distance = normal_equations.chain(norm(X * (beta_0 - beta)) ** 2).eq(
    L(beta) - L(beta_0), by=[solvable, excess_loss.at({beta: beta_0, b: beta})]
)
with normal_equations.suppose(minimises(beta, L(b), over=b)) as optimal:
    normal_equations.hence(Eq(X * beta, X * beta_0), "that length must be zero", by=optimal.at({b: beta_0}))
    normal_equations.hence(normal, by=solvable)

full_rank = invertible(X.T * X)
beta_hat = define(r"\hat{\beta}", (X.T * X).inv() * X.T * Y, "When the inverse exists, we can solve for")

solution = Theorem(
    "The least squares solution",
    minimises(beta_hat, L(b), over=b, uniquely=True),
    assuming=full_rank,
)
solution.chain(X.T * X * beta_hat).eq(X.T * Y)
excess = solution.hence(
    Eq(L(b), L(beta_hat) + norm(X * (beta_hat - b)) ** 2),
    by=excess_loss.at({beta: beta_hat}),
)
solution.hence(L(b) >= L(beta_hat))
with solution.suppose(Eq(L(b), L(beta_hat)), "No other vector does as well."):
    solution.hence(Eq(X * b, X * beta_hat), by=excess)
    solution.hence(Eq(b, beta_hat), r"multiply by $(\mathbb{X}^\top \mathbb{X})^{-1} \mathbb{X}^\top$")

maximum_likelihood = Corollary(
    "It is the maximum likelihood estimate",
    maximises(beta_hat, p(b), over=b, uniquely=True),
    assuming=full_rank,
)
(
    maximum_likelihood.chain(S(b))
    .eq(L(b), by=matrix_form.at({beta: b}))
    .ge(L(beta_hat), by=solution)
    .eq(S(beta_hat), by=matrix_form.at({beta: beta_hat}))
)
maximum_likelihood.hence(maximises(beta_hat, p(b), over=b), by=mle.at({beta: beta_hat}))
with maximum_likelihood.suppose(Eq(p(b), p(beta_hat)), "Nothing else is as likely."):
    maximum_likelihood.hence(Eq(L(b), L(beta_hat)), by=equally_likely.at({beta: beta_hat}))
    maximum_likelihood.hence(Eq(b, beta_hat), by=solution)


section("Two warnings")

cancelling = Fallacy(
    r"Cancelling $\mathbb{X}^\top$",
    Eq(Y - X * beta, 0),
    assuming=[invertible(X.T * X), Eq(X.T * (Y - X * beta), 0)],
    text=r"A zero gradient does not mean a perfect fit, since $\mathbb{X}^\top$ need not have an inverse.",
)

prose(r"Nor need $\mathbb{X}^\top \mathbb{X}$ have one. There is still a minimiser, but there may be many.")

existence = Theorem("A minimiser always exists", exists(beta, minimises(beta, L(b), over=b)))
existence.take({beta: beta_0})
existence.hence(minimises(beta_0, L(b), over=b), by=[solvable, normal_equations.at({beta: beta_0})])

w = vector("w", 2)
twins = define("T", blocks([[1, 1], [2, 2]]), "Take two features that are the same,")
responses = define("y", blocks([1, 3]), "and the responses")
u = define("u", blocks([1.4, 0]), "The data cannot tell whether to put the weight on the first feature,")
v = define("v", blocks([0, 1.4]), "or on the second,")
loss = norm(responses - twins * w) ** 2

many_minimisers = Theorem(
    "The minimiser need not be unique",
    all_of(minimises(u, loss, over=w), minimises(v, loss, over=w), Ne(u, v)),
)
for point in (u, v):
    many_minimisers.chain(twins.T * twins * point).eq(blocks([7, 7])).eq(twins.T * responses)
    many_minimisers.hence(
        minimises(point, loss, over=w), by=normal_equations.at({X: twins, Y: responses, beta: point, b: w})
    )
many_minimisers.hence(Ne(u, v), "their first entries differ")


section("The geometry of the fit")

combination = Sum(beta[j] * column(X, j), (j, 1, k))
columns = Lemma(
    "A fit is a combination of the columns",
    Eq(X * beta, combination),
    text=r"As $\beta$ varies, the fitted values fill the column space of $\mathbb{X}$.",
)
columns.chain((X * beta)[i], over=each).eq(Sum(X[i, j] * beta[j], (j, 1, k)), "the matrix product").eq(combination[i])
columns.hence(Eq(X * beta, combination), "all their entries agree")

perpendicular = Theorem(
    "The residual is orthogonal to the column space",
    Eq((X * b).T * (Y - X * beta_hat), 0),
    assuming=full_rank,
)
(
    perpendicular.chain((X * b).T * (Y - X * beta_hat))
    .eq(b.T * (X.T * Y - X.T * X * beta_hat))
    .eq(0, r"$\hat{\beta}$ solves the normal equations")
)

closest_point = Corollary(
    "The fit is the closest point of the column space",
    norm(Y - X * beta_hat) <= norm(Y - X * b),
    assuming=full_rank,
)
closest_point.chain(norm(Y - X * beta_hat)).eq(sqrt(L(beta_hat))).le(sqrt(L(b)), by=solution).eq(norm(Y - X * b))


section("The opening puzzle")

t = real("x")
f = define("f", beta_hat[1] + beta_hat[2] * t, "With a column of ones for the intercept, the fitted line is", of=t)

puzzle = Example(
    "What comes next?",
    given({X: [[1, 78], [1, 89], [1, 90]], Y: [2, 3, 2]}),
    text="""
        The lecture opens with a puzzle: a function takes 78, 89 and 90 to 2, 3 and 2, so where does it take 100? It
        gives no answer, so we ask least squares.
    """,
)
puzzle.value(beta_hat, [number(-118) / 133, number(5) / 133])
puzzle.value(f(t), number(-118) / 133 + number(5) / 133 * t)
puzzle.value(f(100), number(382) / 133)
puzzle.value(Y - X * beta_hat, text="The fit is not perfect,")
puzzle.value(X.T * (Y - X * beta_hat), [0, 0], text="but its residual is orthogonal to both columns:")

fitted_line(puzzle, column(X, 2), Y, "The three points of the puzzle, and their line.")
projection(puzzle, X, Y, X * beta_hat, "The same fit, seen as the projection of $Y$ onto the column space.")
