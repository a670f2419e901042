"""Bias and variance, conditional means, and what least squares does on average."""

from derive import (
    E,
    Eq,
    Example,
    Fallacy,
    Lemma,
    Sum,
    Theorem,
    all_of,
    define,
    forall,
    function,
    given,
    identity,
    independent,
    integer,
    joint_table,
    matrix,
    minimises,
    norm,
    positive,
    positive_definite,
    prose,
    random,
    random_vector,
    real,
    section,
    title,
    trace,
    var,
)

from .best_linear_guess import variance_formula
from .least_squares import X as design
from .least_squares import Y as y
from .least_squares import b, beta, full_rank, k, n

X, Y, T = random("X, Y, T")
mu, theta = real("mu, theta")
sigma, penalty = positive("sigma, lambda")

title("Bias, variance and least squares")
prose("""
    An estimate made from random data is itself random. It can be wrong on average, which is bias, and it can scatter,
    which is variance. These notes take the two apart, first for a single number and then for the coefficients of a
    regression.
""")


section("Bias and variance")

bias_variance = Theorem(
    "Squared error is variance plus squared bias",
    Eq(E((T - theta) ** 2), var(T) + (E(T) - theta) ** 2),
    text=r"Think of $T$ as an estimate of the constant $\theta$.",
)
(
    bias_variance.chain(E((T - theta) ** 2))
    .eq(var(T - theta) + E(T - theta) ** 2, by=variance_formula.at({X: T - theta}))
    .eq(var(T) + (E(T) - theta) ** 2, "a shift moves only the mean")
)

i = integer("i")
each = (i, 1, n)
Xs = random("X", over=each)
sample = [independent(Xs[i], over=each), forall(Eq(E(Xs[i]), mu), each), forall(Eq(var(Xs[i]), sigma**2), each)]
mean = define(r"\bar{X}", 1 / n * Sum(Xs[i], each), "The most familiar estimate is the mean of a sample,")

sample_mean = Lemma("The sample mean", all_of(Eq(E(mean), mu), Eq(var(mean), sigma**2 / n)), assuming=sample)
sample_mean.chain(E(mean)).eq(1 / n * Sum(E(Xs[i]), each), "linearity").eq(mu)
sample_mean.chain(var(mean)).eq(1 / n**2 * Sum(var(Xs[i]), each), "independence").eq(sigma**2 / n)

scatter = Sum((Xs[i] - mean) ** 2, each)
sample_variance = Theorem(
    "The sample variance is unbiased",
    Eq(E(1 / (n - 1) * scatter), sigma**2),
    assuming=[*sample, n > 1],
    text="A sample lies closer to its own mean than to the true one. Dividing by $n - 1$ makes up for that exactly.",
)
(
    sample_variance.chain(E(scatter))
    .eq(E(Sum((Xs[i] - mu) ** 2, each) - n * (mean - mu) ** 2), r"measure from $\mu$")
    .eq(Sum(var(Xs[i]), each) - n * var(mean), r"all have mean $\mu$")
    .eq(n * sigma**2 - sigma**2, by=sample_mean)
)
sample_variance.hence(Eq(E(1 / (n - 1) * scatter), sigma**2))

dividing_by_n = Fallacy("Dividing by $n$", Eq(E(1 / n * scatter), sigma**2), assuming=[*sample, n > 1])


section("The conditional mean")

m = define("M", E(Y, given=X), "Once we have seen $X$, the mean of $Y$ becomes a random variable,")

total_variance = Theorem("The law of total variance", Eq(var(Y), E(var(Y, given=X)) + var(m)))
(
    total_variance.chain(var(Y))
    .eq(E(Y**2) - E(Y) ** 2, by=variance_formula.at({X: Y}))
    .eq(E(E(Y**2, given=X)) - E(m) ** 2, "the tower rule")
    .eq(E(var(Y, given=X) + m**2) - E(m) ** 2)
    .eq(E(var(Y, given=X)) + var(m), by=variance_formula.at({X: m}))
)

g = function("g")
best_predictor = Theorem(
    "The conditional mean is the best predictor",
    E((Y - g(X)) ** 2) >= E((Y - m) ** 2),
    text="No function $g$ of the observation, linear or not, does better.",
)
cross = (
    best_predictor.chain(E((Y - m) * (m - g(X))))
    .eq(E(E((Y - m) * (m - g(X)), given=X)), "the tower rule")
    .eq(E((m - g(X)) * E(Y - m, given=X)), "take out what is known")
    .eq(0)
)
(
    best_predictor.chain(E((Y - g(X)) ** 2))
    .eq(E((Y - m) ** 2) + 2 * E((Y - m) * (m - g(X))) + E((m - g(X)) ** 2), "add and subtract $M$")
    .eq(E((Y - m) ** 2) + E((m - g(X)) ** 2), by=cross)
    .ge(E((Y - m) ** 2))
)

two_groups = Example(
    "Variance within and between groups",
    joint_table({X: [0, 1]}, {Y: [0, 2, 4]}, [[0.25, 0.25, 0], [0, 0.25, 0.25]]),
)
two_groups.value(E(var(Y, given=X)), 1).value(var(m), 1).value(var(Y), 2, by=total_variance)


section("The hat matrix")

solver = define(
    "A",
    (design.T * design).inv() * design.T,
    r"Least squares is linear in the responses: it multiplies them by the $k \times n$ matrix",
)
H = define("H", design * solver, "So the fitted values are the responses multiplied by the hat matrix,")

hat_matrix = Theorem(
    "The hat matrix projects onto $k$ dimensions",
    all_of(Eq(H.T, H), Eq(H * H, H), Eq(H * design, design), Eq(trace(H), k)),
    assuming=full_rank,
)
left_inverse = hat_matrix.chain(solver * design).eq(identity(k))
hat_matrix.chain(H.T).eq(design * (design.T * design).inv().T * design.T).eq(H, "the inverse is symmetric")
hat_matrix.chain(H * H).eq(design * (solver * design) * solver).eq(H, by=left_inverse)
hat_matrix.chain(H * design).eq(design, by=left_inverse)
hat_matrix.chain(trace(H)).eq(trace(solver * design), "the trace is cyclic").eq(k, by=left_inverse)


section("Least squares on average")

noise = random_vector("varepsilon", n)
white = [Eq(E(noise), 0), Eq(var(noise), sigma**2 * identity(n))]
data = define(
    "Y",
    design * beta + noise,
    r"Now let the responses come from true coefficients $\beta$ and noise $\varepsilon$, which need not be Gaussian:",
)
estimate = define(r"\hat{\beta}", solver * data, "The least squares estimate is")

unbiased = Theorem("Least squares is unbiased", Eq(E(estimate), beta), assuming=[full_rank, Eq(E(noise), 0)])
unbiased.chain(E(estimate)).eq(E(beta + solver * noise)).eq(beta + solver * E(noise), "linearity").eq(beta)

covariance = Theorem(
    "The covariance of least squares",
    Eq(var(estimate), sigma**2 * (design.T * design).inv()),
    assuming=[full_rank, white[1]],
)
(
    covariance.chain(var(estimate))
    .eq(solver * var(noise) * solver.T, "only the noise varies")
    .eq(sigma**2 * solver * solver.T)
    .eq(sigma**2 * (design.T * design).inv())
)

C = matrix("C", k, n)
gauss_markov = Theorem(
    "Gauss and Markov: no linear unbiased estimate is better",
    all_of(Eq(E(C * data), beta), var(C * data) >= var(estimate)),
    assuming=[full_rank, *white, Eq(C * design, identity(k))],
    text=r"""
        A rival $CY$ with $C \mathbb{X} = I$ is unbiased too, whatever $\beta$ is. But its covariance exceeds that of
        least squares by a positive semidefinite matrix.
    """,
)
gauss_markov.chain(E(C * data)).eq(C * design * beta + C * E(noise), "linearity").eq(beta)
D = gauss_markov.define("D", C - solver)
orthogonal = gauss_markov.chain(D * solver.T).eq((C * design - identity(k)) * (design.T * design).inv()).eq(0)
(
    gauss_markov.chain(var(C * data))
    .eq(sigma**2 * (solver + D) * (solver + D).T)
    .eq(sigma**2 * solver * solver.T + sigma**2 * D * D.T, by=orthogonal)
    .eq(var(estimate) + sigma**2 * D * D.T, by=covariance)
    .ge(var(estimate))
)


section("Ridge regression")

R = define(
    "R",
    norm(y - design * b) ** 2 + penalty * norm(b) ** 2,
    r"To get less variance we must accept some bias. For observed responses $Y$ and a penalty $\lambda > 0$, take",
    of=b,
)
G = define("G", design.T * design + penalty * identity(k), "In place of the Gram matrix we get")

always_invertible = Lemma(
    "The penalty makes the Gram matrix invertible",
    positive_definite(G),
    text=r"Ridge regression asks nothing of the rank of $\mathbb{X}$.",
)
always_invertible.hence(positive_definite(G), r"$\mathbb{X}^\top \mathbb{X}$ is semidefinite and $\lambda I$ definite")

shrunk = define(r"\hat{\beta}_\lambda", G.inv() * design.T * y, "So we can always form")

ridge = Theorem("The ridge estimate", minimises(shrunk, R(b), over=b, uniquely=True))
d = ridge.define("d", b - shrunk)
solves = ridge.chain(G * shrunk).eq(design.T * y, by=always_invertible)
excess = (
    ridge.chain(R(b))
    .eq(R(shrunk) + 2 * d.T * (G * shrunk - design.T * y) + d.T * G * d, "multiply out")
    .eq(R(shrunk) + norm(design * d) ** 2 + penalty * norm(d) ** 2, by=solves)
)
ridge.hence(R(b) >= R(shrunk))
with ridge.suppose(Eq(R(b), R(shrunk)), "No other vector does as well."):
    ridge.hence(Eq(b, shrunk), r"$\lambda \|d\|^2$ must vanish", by=excess)

shared_weight = Example(
    "Ridge shares the weight between twin features",
    given({design: [[1, 1], [2, 2]], y: [1, 3], penalty: 4}),
    text="Here least squares has many solutions. The penalty picks one, and pulls it towards zero.",
)
shared_weight.value(shrunk, [0.5, 0.5])
