"""Covariance and the best linear guess, following lecture 30 of Berkeley's CS70 (Jean Walrand)."""

from derive import (
    Corollary,
    E,
    Eq,
    Erratum,
    Example,
    Fallacy,
    Lemma,
    Sum,
    Theorem,
    all_of,
    count,
    cov,
    define,
    error_curve,
    fitted_line,
    independent,
    integer,
    joint_table,
    minimises,
    moments,
    number,
    prose,
    random,
    real,
    section,
    title,
    var,
)

X, Y, U, V = random("X, Y, U, V")
a, b, c, d, x = real("a, b, c, d, x")

title("The best linear guess")
prose("""
    We want to guess a random variable $Y$, and we pay the square of our error. If we know nothing else, the best
    guess is the mean. If we may first look at a second variable $X$, we can do better with a line $a + bX$, and the
    covariance tells us which line and how much better. These notes follow lecture 30 of Berkeley's CS70, by Jean
    Walrand. The variables may have any joint distribution.
""")


section("The best constant guess")

best_guess = Theorem(
    "The mean is the best constant guess",
    minimises(E(Y), E((Y - a) ** 2), over=a, uniquely=True),
)
Z = best_guess.define("Z", Y - E(Y))
miss = best_guess.define("c", E(Y) - a)
centred = best_guess.chain(E(Z * miss)).eq(miss * (E(Y) - E(Y)), "$c$ is a constant").eq(0)
split = (
    best_guess.chain(E((Y - a) ** 2))
    .eq(E((Y - E(Y) + E(Y) - a) ** 2), "add and subtract the mean")
    .eq(E((Z + miss) ** 2))
    .eq(E(Z**2 + 2 * Z * miss + miss**2))
    .eq(E(Z**2) + 2 * E(Z * miss) + miss**2, "linearity")
    .eq(E(Z**2) + miss**2, by=centred)
)
best_guess.hence(E((Y - a) ** 2) >= E(Z**2), "a square is never negative")
with best_guess.suppose(Eq(E((Y - a) ** 2), E(Z**2)), "No other guess does as well."):
    best_guess.chain(miss**2).eq(0, by=split)
    best_guess.hence(Eq(a, E(Y)))

prose(r"The error of this guess is $\operatorname{var}(Y)$. It is the figure that an observation has to beat.")


section("Covariance")

prose(r"""
    The covariance $\operatorname{cov}(X, Y)$ is the mean of the product of the two deviations, $X - E[X]$ and
    $Y - E[Y]$. It is positive when the variables tend to be large together, and negative when one tends to be large
    while the other is small. When it is zero they are called uncorrelated.
""")

covariance_formula = Theorem("Covariance from moments", Eq(cov(X, Y), E(X * Y) - E(X) * E(Y)))
(
    covariance_formula.chain(cov(X, Y))
    .eq(E((X - E(X)) * (Y - E(Y))), "by definition")
    .eq(E(X * Y - E(X) * Y - X * E(Y) + E(X) * E(Y)), "multiply out")
    .eq(E(X * Y) - E(X) * E(Y) - E(X) * E(Y) + E(X) * E(Y), "linearity")
    .eq(E(X * Y) - E(X) * E(Y))
)

variance_is_covariance = Lemma("Variance is covariance with oneself", Eq(var(X), cov(X, X)))
variance_is_covariance.chain(var(X)).eq(E((X - E(X)) ** 2), "by definition").eq(cov(X, X))

variance_formula = Corollary("Variance from moments", Eq(var(X), E(X**2) - E(X) ** 2))
(
    variance_formula.chain(var(X))
    .eq(cov(X, X), by=variance_is_covariance)
    .eq(E(X**2) - E(X) ** 2, by=covariance_formula.at({Y: X}))
)

uncorrelated = Lemma("Independent variables are uncorrelated", Eq(cov(X, Y), 0), assuming=independent(X, Y))
(
    uncorrelated.chain(cov(X, Y))
    .eq(E(X * Y) - E(X) * E(Y), by=covariance_formula)
    .eq(E(X) * E(Y) - E(X) * E(Y), "independence")
    .eq(0)
)

shift = Lemma("Covariance ignores shifts", Eq(cov(a + X, b + Y), cov(X, Y)))
(
    shift.chain(cov(a + X, b + Y))
    .eq(E((a + X - E(a + X)) * (b + Y - E(b + Y))), "by definition")
    .eq(E((X - E(X)) * (Y - E(Y))), "the constants cancel")
    .eq(cov(X, Y))
)

expanded = a * c * cov(X, U) + a * d * cov(X, V) + b * c * cov(Y, U) + b * d * cov(Y, V)
bilinearity = Lemma("Covariance is bilinear", Eq(cov(a * X + b * Y, c * U + d * V), expanded))
X0, Y0, U0, V0 = (bilinearity.define(f"{W}_0", W - E(W)) for W in (X, Y, U, V))
(
    bilinearity.chain(cov(a * X + b * Y, c * U + d * V))
    .eq(
        cov(a * X0 + b * Y0, c * U0 + d * V0),
        by=shift.at({X: a * X0 + b * Y0, Y: c * U0 + d * V0, a: E(a * X + b * Y), b: E(c * U + d * V)}),
    )
    .eq(E((a * X0 + b * Y0) * (c * U0 + d * V0)), "both have mean zero")
    .eq(a * c * E(X0 * U0) + a * d * E(X0 * V0) + b * c * E(Y0 * U0) + b * d * E(Y0 * V0), "linearity")
    .eq(expanded)
)


section("A covariance worked out, and a misprint")

printed_moments = Example(
    "Covariance from the printed moments",
    moments({E(X): 1.9, E(X**2): 5.8, E(Y): 2, E(X * Y): 4.85}),
    text="The lecture prints four moments of a pair of variables, and works from those.",
)
printed_moments.value(cov(X, Y), 1.05, by=covariance_formula)
printed_moments.value(var(X), 2.19, by=variance_formula)

weighted_sum = number(1) * 0.15 + number(2) * 0.4 + number(3) * 0.45
misprinted_mean = Erratum(
    "The printed mean of $X$",
    Eq(weighted_sum, 1.9),
    correction=Eq(weighted_sum, 2.3),
    text="The first of those moments is added up wrongly on the slide, and both results inherit the slip.",
)

table = Example(
    "Covariance from the table",
    joint_table(
        {X: [1, 2, 3]},
        {Y: [1, 2, 3]},
        [
            [0.05, 0.10, 0.00],
            [0.15, 0.25, 0.00],
            [0.00, 0.25, 0.20],
        ],
    ),
    text="The margins and cells on the slide, with its $E[XY]$, fix the whole distribution. So we can start again.",
)
table.value(E(X), 2.3).value(E(X**2), 5.8).value(E(Y), 2).value(E(X * Y), 4.85)
table.value(cov(X, Y), 0.25, by=covariance_formula)
table.value(var(X), 0.51, by=variance_formula)
table.value(var(Y), 0.4, by=variance_formula.at({X: Y}))

error_curve(table, E((Y - a) ** 2), a, "The error of a constant guess, for the table. It is least at the mean.")


section("The best linear guess")

prose(r"""
    Now we observe $X$ and guess $a + bX$. From here on we need $\operatorname{var}(X) > 0$, which the lecture leaves
    unsaid: an $X$ that never varies tells us nothing, and the formula for the slope would divide by zero.
""")
varies = var(X) > 0

g = define("g", E((Y - a - b * X) ** 2), "The mean squared error of a line is", of=(a, b))
guess = define(
    r"\hat{Y}",
    E(Y) + cov(X, Y) / var(X) * (X - E(X)),
    r"We shall see that the best line, the linear least squares estimate $L[Y \mid X]$, is",
)
slope = define("beta", cov(X, Y) / var(X), "Its slope is")
intercept = define("alpha", E(Y) - slope * E(X), "and its intercept is")

residual = Lemma(
    "The residual has mean zero and is orthogonal to $X$",
    all_of(Eq(E(Y - guess), 0), Eq(E((Y - guess) * X), 0)),
    assuming=varies,
)
mean_zero = residual.chain(E(Y - guess)).eq(E(Y - E(Y)) - slope * E(X - E(X)), "linearity").eq(0)
(
    residual.chain(E((Y - guess) * X))
    .eq(E((Y - guess) * (X - E(X))), by=mean_zero)
    .eq(E((Y - E(Y)) * (X - E(X))) - slope * E((X - E(X)) * (X - E(X))), "linearity")
    .eq(cov(X, Y) - cov(X, Y) / var(X) * var(X))
    .eq(0)
)

orthogonality = Corollary(
    "The residual is orthogonal to every line",
    Eq(E((Y - guess) * (c + d * X)), 0),
    assuming=varies,
)
(
    orthogonality.chain(E((Y - guess) * (c + d * X)))
    .eq(c * E(Y - guess) + d * E((Y - guess) * X), "linearity")
    .eq(0, by=residual)
)

llse = Theorem(
    "The linear least squares estimate",
    all_of(Eq(guess, intercept + slope * X), minimises((intercept, slope), g(a, b), over=(a, b), uniquely=True)),
    assuming=varies,
)
llse.chain(guess).eq(intercept + slope * X)
D = llse.define("D", guess - a - b * X, "The gap between our line and a rival is itself a line:")
pythagoras = (
    llse.chain(g(a, b))
    .eq(E((Y - guess + D) ** 2), "add and subtract the guess")
    .eq(E((Y - guess) ** 2) + 2 * E((Y - guess) * D) + E(D**2), "linearity")
    .eq(E((Y - guess) ** 2) + E(D**2), by=orthogonality.at({c: intercept - a, d: slope - b}))
    .eq(g(intercept, slope) + E(D**2))
)
llse.hence(g(a, b) >= g(intercept, slope), "a square is never negative")
llse.remark("To see that no other line does as well, we split the excess in two.")
llse.chain(E(D**2)).eq(var(D) + E(D) ** 2, by=variance_formula.at({X: D})).eq((slope - b) ** 2 * var(X) + E(D) ** 2)
with llse.suppose(Eq(g(a, b), g(intercept, slope))):
    llse.hence(all_of(Eq(b, slope), Eq(E(D), 0)), "both terms must vanish", by=pythagoras)
    llse.hence(Eq(a, intercept))

through_the_means = Corollary(
    "The line passes through the means",
    all_of(
        Eq(intercept + slope * E(X), E(Y)),
        Eq(intercept + slope * (x + 1) - (intercept + slope * x), cov(X, Y) / var(X)),
    ),
    assuming=varies,
    text="At the mean of $X$ we guess the mean of $Y$, and each unit of $X$ moves the guess by the same amount.",
)
through_the_means.chain(intercept + slope * E(X)).eq(E(Y) - slope * E(X) + slope * E(X)).eq(E(Y))
through_the_means.chain(intercept + slope * (x + 1) - (intercept + slope * x)).eq(cov(X, Y) / var(X))

fitted_line(table, X, Y, "The best line for the table. It passes through the point of means.")


section("How good is the guess?")

estimation_error = Theorem(
    "The error of the best line",
    all_of(Eq(E((Y - guess) ** 2), var(Y) - cov(X, Y) ** 2 / var(X)), E((Y - guess) ** 2) <= var(Y)),
    assuming=varies,
)
(
    estimation_error.chain(E((Y - guess) ** 2))
    .eq(E((Y - E(Y) - slope * (X - E(X))) ** 2))
    .eq(E((Y - E(Y)) ** 2) - 2 * slope * E((Y - E(Y)) * (X - E(X))) + slope**2 * E((X - E(X)) ** 2), "linearity")
    .eq(var(Y) - 2 * slope * cov(X, Y) + slope**2 * var(X))
    .eq(var(Y) - cov(X, Y) ** 2 / var(X))
)
estimation_error.hence(E((Y - guess) ** 2) <= var(Y), "what is taken off is not negative")

prose("So looking at $X$ never hurts, and it helps unless $X$ and $Y$ are uncorrelated.")

guess_without_observing = Fallacy(
    "Without observations, guess zero",
    Eq(E(Y**2), var(Y)),
    text=r"""
        At this point the slides say that without observations the estimate is $E[Y] = 0$. That is so only in the
        picture that follows it, where the means are zero. In general the guess $0$ does not have error
        $\operatorname{var}(Y)$.
    """,
)


section("Regression on samples")

prose("""
    Often we have no distribution, only $N$ observed pairs $(x_n, y_n)$, and we want the line with the least sum of
    squared errors. That is no new problem: give each pair probability $1/N$, and means become averages.
""")

N, n = count("N"), integer("n")
each = (n, 1, N)
xs, ys = real("x, y", over=each)

S = define("S", Sum((ys[n] - a - b * xs[n]) ** 2, each), "The sum of squared errors is", of=(a, b))
x_bar = define(r"\bar{x}", 1 / N * Sum(xs[n], each), "With the averages")
y_bar = define(r"\bar{y}", 1 / N * Sum(ys[n], each), "and")
spread = Sum((xs[n] - x_bar) ** 2, each)
s_xx = define("s_{xx}", 1 / N * spread, "the variance becomes")
s_xy = define("s_{xy}", 1 / N * Sum((xs[n] - x_bar) * (ys[n] - y_bar), each), "and the covariance")
b_hat = define(r"\hat{b}", s_xy / s_xx, "So the slope is")
a_hat = define(r"\hat{a}", y_bar - b_hat * x_bar, "and the intercept")

regression = Theorem(
    "Regression is the best linear guess for the samples",
    minimises((a_hat, b_hat), S(a, b), over=(a, b), uniquely=True),
    assuming=spread > 0,
)
on_samples = llse.at({X: xs[n], Y: ys[n]}, samples=each)
regression.remark(
    r"Under the uniform law on the samples, $g$ is $S/N$, $\alpha$ is $\hat{a}$ and $\beta$ is $\hat{b}$."
)
regression.chain(1 / N * S(a, b)).ge(1 / N * S(a_hat, b_hat), by=on_samples)
regression.hence(S(a, b) >= S(a_hat, b_hat))
with regression.suppose(Eq(S(a, b), S(a_hat, b_hat)), "No other line does as well."):
    regression.hence(Eq(1 / N * S(a, b), 1 / N * S(a_hat, b_hat)))
    regression.hence(all_of(Eq(a, a_hat), Eq(b, b_hat)), by=on_samples)


section("Three fitted lines")

prose("The lecture shows the points of these examples only in pictures, so we start from the moments that it prints.")

half = number(1) / 2
rising = Example("A rising cloud of points", moments({E(X): 0, E(Y): 0, E(X**2): half, E(X * Y): half}))
rising.value(var(X), half, by=variance_formula).value(cov(X, Y), half, by=covariance_formula).value(guess, X)

falling = Example("A falling cloud of points", moments({E(X): 0, E(Y): 0, E(X**2): half, E(X * Y): -half}))
falling.value(var(X), half, by=variance_formula).value(cov(X, Y), -half, by=covariance_formula).value(guess, -X)

fifteen_people = Example(
    "Fifteen people",
    moments({E(X): 3, E(Y): 2.5, E(X**2): number(3) / 15 * sum(number(k) ** 2 for k in range(1, 6)), E(X * Y): 8.4}),
    text="""
        Each of the values 1 to 5 of $X$ is taken by three people. The printed mean of $Y$ may be rounded, since
        fifteen whole numbers cannot add up to 37.5. The line is exact for the moments as printed.
    """,
)
fifteen_people.value(E(X**2), 11)
fifteen_people.value(var(X), 2, by=variance_formula)
fifteen_people.value(cov(X, Y), 0.9, by=covariance_formula)
fifteen_people.value(guess, 1.15 + 0.45 * X)
