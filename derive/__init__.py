"""Checks mathematical derivations line by line. Each name is imported when it is first used."""

from importlib import import_module

TYPE_CHECKING = False  # type checkers take it as true; importing it from typing would slow `derive --help`

_EXPORTS = {
    "derive.api": "assert_proved check",
    "derive.errors": "DeriveError",
    "derive.dsl.symbols": (
        "count event function integer matrix nonnegative positive random random_matrix random_vector real vector"
    ),
    "derive.dsl.expressions": (
        "number bracket pi e infinity exp log sqrt sign sin cos tan tanh arctan factorial binomial Gamma Beta Max Min "
        "trace det norm pinv diag ones identity row column blocks "
        "Sum Product Integral increment diff partial grad prime E var cov corr P indicator without "
        "Eq Ne Lt Le Gt Ge forall independent invertible symmetric convergent positive_definite positive_semidefinite "
        "normal bernoulli binomial_law poisson uniform exponential"
    ),
    "derive.dsl.connectives": "all_of every exists iff implies maximises minimises",
    "derive.checking.result": "Result Verdict",
    "derive.dsl.module": "define prose section title",
    "derive.dsl.theorem": "Corollary Erratum Fallacy Lemma Theorem",
    "derive.dsl.example": "Example given joint_table moments samples",
    "derive.dsl.figures": "error_curve fitted_line projection",
}
_MODULE_BY_EXPORT = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_MODULE_BY_EXPORT)

if TYPE_CHECKING:
    from derive.api import *  # noqa: F403
    from derive.checking.result import *  # noqa: F403
    from derive.dsl.connectives import *  # noqa: F403
    from derive.dsl.example import *  # noqa: F403
    from derive.dsl.expressions import *  # noqa: F403
    from derive.dsl.figures import *  # noqa: F403
    from derive.dsl.module import *  # noqa: F403
    from derive.dsl.symbols import *  # noqa: F403
    from derive.dsl.theorem import *  # noqa: F403
    from derive.errors import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_BY_EXPORT:
            raise AttributeError(f"module 'derive' has no attribute {name!r}", name=name)
        return getattr(import_module(_MODULE_BY_EXPORT[name]), name)

    def __dir__() -> list[str]:
        return __all__
