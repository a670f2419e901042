"""The search for models of a context, and for counterexamples to a claim."""

from derive.counterexamples.counterexample import Counterexample
from derive.counterexamples.search import check_in_model, find_counterexample, find_model, generate_models, may_fail
from derive.evaluation.example_data import DataModel
from derive.evaluation.scope import Model

__all__ = [
    "Counterexample",
    "DataModel",
    "Model",
    "find_counterexample",
    "find_model",
    "check_in_model",
    "may_fail",
    "generate_models",
]
