"""A mixed-integer linear model, solved by HiGHS."""

import math
import time
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import NamedTuple

import highspy

Terms = Mapping[int, float]  # each variable's coefficient


class Solution(NamedTuple):
    """Each variable's value, by its index."""

    values: list[int] | None  # None if no solution was found
    proven: bool  # that none is better, or that there is none


def total_of(variables: Iterable[int]) -> dict[int, float]:
    """The terms of the variables' sum."""
    return dict.fromkeys(variables, 1.0)


class Model:
    """Variables and linear constraints. A variable is known by its index."""

    def __init__(self) -> None:
        self._variables: list[tuple[float, float, float, bool]] = []
        self._rows: list[tuple[Terms, float, float]] = []

    def variable(self, low: float = 0, high: float = math.inf, *, cost: float = 0, whole: bool = True) -> int:
        self._variables.append((low, high, cost, whole))
        return len(self._variables) - 1

    def require(self, terms: Terms, low: float = -math.inf, high: float = math.inf) -> None:
        """Constrains the sum of the terms to lie between `low` and `high`."""
        self._rows.append((terms, low, high))

    def minimise(self, deadline: float, gap: float = 0) -> Solution:
        """Finds the lowest total cost, or one within `gap` of it. `deadline` is a `time.monotonic()` value."""
        model, kinds = highspy.HighsLp(), highspy.HighsVarType
        model.num_col_, model.num_row_ = len(self._variables), len(self._rows)
        model.col_lower_, model.col_upper_, model.col_cost_, whole = map(list, zip(*self._variables, strict=True))
        model.integrality_ = [kinds.kInteger if is_whole else kinds.kContinuous for is_whole in whole]
        model.row_lower_ = [low for _, low, _ in self._rows]
        model.row_upper_ = [high for _, _, high in self._rows]
        matrix = model.a_matrix_
        matrix.format_ = highspy.MatrixFormat.kRowwise
        matrix.start_ = [0, *accumulate(len(terms) for terms, _, _ in self._rows)]
        matrix.index_ = [variable for terms, _, _ in self._rows for variable in terms]
        matrix.value_ = [value for terms, _, _ in self._rows for value in terms.values()]
        highs = highspy.Highs()  # type: ignore[no-untyped-call]
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("time_limit", max(0.01, deadline - time.monotonic()))
        highs.setOptionValue("mip_rel_gap", 0.0)
        highs.setOptionValue("mip_abs_gap", gap + 1e-6)
        highs.passModel(model)
        highs.run()
        status = highs.getModelStatus()
        found = highs.getInfo().primal_solution_status == int(highspy.SolutionStatus.kSolutionStatusFeasible)
        proven = status in (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kInfeasible)
        return Solution([round(value) for value in highs.getSolution().col_value] if found else None, proven)
