"""The trusted kernel: the only code that concludes that a claim holds under its side conditions.

`core` has polynomials, sums, signs and certificates. `theories` has one module of rules for each subject.
`normalization` translates terms to normal forms and checks that they are defined. `operations` links the layers.
"""
