"""A first proof module. Check it with `derive check all`, then break a line to see what happens."""

from derive import E, Eq, Example, Theorem, random, real, samples, title, var

title("First proofs")

X = random("X")
a, b = real("a, b")

rescaling = Theorem("Shifting and scaling a variance", Eq(var(a * X + b), a**2 * var(X)))
(
    rescaling.chain(var(a * X + b))
    .eq(E((a * X + b - E(a * X + b)) ** 2), "definition")
    .eq(E(a**2 * (X - E(X)) ** 2), "the shift cancels")
    .eq(a**2 * var(X), "linearity")
)

die = Example("A fair die", samples(X, [1, 2, 3, 4, 5, 6]))
die.value(E(X), 3.5)
die.value(var(6 * X + 1), 105)
