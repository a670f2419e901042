"""Evaluation of terms and statements in a given model. The imports below register the evaluators."""

from derive.evaluation import algebra, calculus, probability  # noqa: F401
