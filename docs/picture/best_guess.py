from derive import E, Theorem, random, real, var

Y, a = random("Y"), real("a")

best = Theorem("No constant beats the mean", E((Y - a) ** 2) >= var(Y))
Z = best.define("Z", Y - E(Y))
c = best.define("c", E(Y) - a)
(
    best.chain(E((Y - a) ** 2))
    .eq(E((Z + c) ** 2), "add and subtract the mean")
    .eq(E(Z**2) + 2 * c * E(Z) + c**2, "linearity")
    .eq(var(Y) + c**2, "$Z$ has mean zero")
    .ge(var(Y), "a square is never negative")
)
