"""Compares methods on labelled tasks: whether a search pays, and which."""

from swarms_tot.evaluation.api import evaluate
from swarms_tot.evaluation.comparison import Comparison
from swarms_tot.evaluation.figures import Case, Figures, Marked
from swarms_tot.evaluation.marking import marker_for
from swarms_tot.evaluation.methods import methods_from
from swarms_tot.evaluation.report import Evaluation
from swarms_tot.evaluation.statistics import Choice, Estimate

__all__ = [
    "Case",
    "Choice",
    "Comparison",
    "Estimate",
    "Evaluation",
    "Figures",
    "Marked",
    "evaluate",
    "marker_for",
    "methods_from",
]
