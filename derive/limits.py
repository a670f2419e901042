"""The documented limits on input size and computation. Each is far above what real notes need."""

KERNEL_BUDGET = 1_000_000  # monomial multiplications or equivalent operations, per step
KERNEL_TIMEOUT_SECONDS = 30  # CPU time per proof attempt; KERNEL_BUDGET is normally exhausted long before
MAX_EXPONENT = 10_000  # the largest integer power that is expanded
MAX_DIGITS = 4_000  # of a number computed in a normal form
MAX_FLOAT_DIGITS = 12  # a Python float with more significant digits than this is treated as rounded
TEX_TIMEOUT_SECONDS = 300  # for one run of TeX under `derive latex --pdf`
MODEL_BUDGET = 400_000  # operations on exact numbers, for one evaluation in a model
EXPANSION_MODEL_BUDGET = 2_000  # the same, for checking an equation that was proved by expansion alone
MAX_EVALUATED_EXPANSION_NODES = 200  # distinct subterms of such an equation; a larger one is not evaluated
MODEL_SEARCH_BUDGET = 50_000  # operations on exact numbers, for one round of the search for a model
MAX_MODEL_BITS = 200_000  # of a number computed in a model
MAX_MODEL_TERMS = 600  # of an irrational number or an integrand in a model
MAX_DISPLAYED_SAMPLES = 48  # samples listed in notes; a quarter as many rows or columns of a given matrix
MAX_FORMULA_LENGTH = 100_000  # characters in one formula or declaration
MAX_NESTING_DEPTH = 50  # nested brackets, fractions, scripts and operators in a parsed formula
DATA_BUDGET = 50_000_000  # operations on exact numbers, for one value of a worked example
MAX_DOCUMENT_BYTES = 10_000_000  # of a document with its includes; a notebook may have five times as many
MAX_INCLUDES = 1_000  # files included by one document
MAX_INCLUDE_DEPTH = 20  # nested includes
MAX_MACRO_TOKENS = 50_000  # produced by the macros of one formula
MAX_DOCUMENT_MACRO_TOKENS = 3_000_000  # produced by the macros of one document
MAX_REVERSIBLE_RANGES = 3  # of a SymPy claim, each tried in both orientations
MAX_CACHED_VERDICTS = 20_000  # cached between the runs of `derive check --watch`
