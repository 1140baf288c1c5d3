"""The cheapest case in a region whose sums lie within bounds, as an integer program.

Each free column takes one run (a 0-1 variable) and a whole number of steps along it. A factor is linear in those, and a
product of a condition and a factor is made exact by four inequalities (McCormick 1976).
"""

import time
import warnings
from collections.abc import Sequence

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from glasswood.answers.goal import Bound, Unproved
from glasswood.answers.space import Changes, Region, Space
from glasswood.models.factors import Factor, Term, Value

_OPTIMAL = 0
_INFEASIBLE = 2
WHOLE_TOLERANCE = 1e-8
"""At the solver's own 1e-6, taking 0.999999 of a row would turn a tie that is lost into a win."""


class Program:
    """Expressions are vectors over the variables. Variable 0 is the constant 1."""

    def __init__(self, space: Space, region: Region, bounds: Sequence[Bound]) -> None:
        self._space, self._bounds = space, bounds
        terms = list(dict.fromkeys(term for bound in bounds for term in bound.sum.terms))
        factors = list(dict.fromkeys(factor for term in terms for factor in term))
        self._runs, values = space.ends(region, factors)
        columns = list(self._runs)
        self._starts = dict(
            zip(columns, np.cumsum([1, *(2 * len(runs) for runs in self._runs.values())]).tolist(), strict=False)
        )
        self._n_used = 1 + 2 * sum(map(len, self._runs.values()))
        width = self._n_used + sum(len(term) == 2 for term in terms)
        self._costs, self._lows, self._highs, self._is_whole = np.zeros((4, width))
        self._lows[0] = self._highs[0] = 1
        self._stays: dict[int, np.ndarray] = {}
        self._rows: list[tuple[np.ndarray, float, float]] = []
        for column in columns:
            self._add_column(column, may_stay=bool(region.get(column, 1) & 1))
        self._factors = self._factor_expressions(factors, values)
        expressions = {term: self._term_expression(term) for term in terms}
        self._scores = []
        for bound in bounds:
            weights = bound.sum.weights @ bound.blend
            score = weights @ np.array([expressions[term] for term in bound.sum.terms]).reshape(len(weights), width)
            score[0] += (bound.sum.intercept - bound.sum.origin) @ bound.blend
            self._scores.append(score * (bound.sum.point or 1))

    def _unit(self, variable: int | slice) -> np.ndarray:
        vector = np.zeros(len(self._costs))
        vector[variable] = 1
        return vector

    def _add_column(self, column: int, *, may_stay: bool) -> None:
        runs, start = self._runs[column], self._starts[column]
        self._rows.append((self._unit(slice(start, start + len(runs))), 1, 1))
        self._stays[column] = self._unit(start) * may_stay
        self._is_whole[start : start + 2 * len(runs)] = 1
        for taken, run in enumerate(runs, start):
            steps = taken + len(runs)
            self._costs[[taken, steps]], self._highs[[taken, steps]] = (run.cost, run.step_cost), (1, run.n_steps)
            if run.n_steps:
                self._rows.append((self._unit(steps) - run.n_steps * self._unit(taken), -np.inf, 0))

    def _factor_expressions(
        self, factors: list[Factor], ends: np.ndarray
    ) -> dict[Factor, tuple[np.ndarray, float, float]]:
        """Each with its lowest and highest value."""
        found = {}
        for factor, both in zip(factors, ends, strict=True):
            runs = self._runs.get(factor.column, [])
            values, expression = both.reshape(2, -1)[:, : len(runs) or 1].ravel(), self._unit(0) * both[0]
            if values.min() < values.max():
                firsts, lasts, start = values[: len(runs)], values[len(runs) :], self._starts[factor.column]
                slopes = (lasts - firsts) / np.maximum([run.n_steps for run in runs], 1)
                expression[0], expression[start : start + len(values)] = 0, np.append(firsts, slopes)
            found[factor] = expression, values.min(), values.max()
        return found

    def _term_expression(self, term: Term) -> np.ndarray:
        if len(term) == 1:
            return self._factors[term[0]][0]
        first, second = sorted(
            term, key=lambda factor: (np.ptp(self._factors[factor][1:]) > 0, isinstance(factor, Value))
        )
        (switch, least, most), (amount, low, high) = self._factors[first], self._factors[second]
        if least == most:
            return least * amount
        if isinstance(first, Value):
            raise Unproved
        scale = max(abs(low), abs(high))
        amount, low, high = amount / scale, low / scale, high / scale
        product, one = self._unit(self._n_used), self._unit(0)
        self._lows[self._n_used], self._highs[self._n_used] = min(low, 0), max(high, 0)
        self._n_used += 1
        self._rows += [(product - low * switch, 0, np.inf), (product - high * switch, -np.inf, 0)]
        self._rows += [(product - amount + high * (one - switch), 0, np.inf)]
        self._rows += [(product - amount + low * (one - switch), -np.inf, 0)]
        return scale * product

    def solve(
        self, most_changes: int | None, avoided: list[set[int]], margin: float, deadline: float
    ) -> Changes | None:
        """One that changes no superset of the `avoided` and clears its bounds by the margin, or None."""
        rows, stays, nothing = list(self._rows), self._stays, 0 * self._costs
        for score, bound in zip(self._scores, self._bounds, strict=True):
            scale = np.abs(score * np.maximum(self._highs, -self._lows))[1:].max(initial=0) or abs(score[0]) or 1.0
            low, high = ((end - score[0]) / scale for end in (bound.low, bound.high))
            rows.append((np.append(0, score[1:]) / scale * 1e3, (low + margin) * 1e3, (high - margin) * 1e3))
        if most_changes is not None:
            rows.append((sum(stays.values(), nothing), len(stays) - most_changes, np.inf))
        rows += [(sum((stays[each] for each in own), nothing), 1, np.inf) for own in avoided if own <= stays.keys()]
        matrix, lows, highs = map(np.array, zip(*rows, strict=True))
        if (lows > highs).any():
            return None
        # The feasibility jump takes longer to start than these programs take to solve.
        options = {"mip_rel_gap": 1e-7, "mip_heuristic_run_feasibility_jump": False}
        options["mip_feasibility_tolerance"] = WHOLE_TOLERANCE
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Unrecognized options")  # SciPy passes them on to its solver.
            result = milp(
                self._costs,
                integrality=self._is_whole,
                bounds=Bounds(self._lows, self._highs),
                constraints=LinearConstraint(matrix, lows, highs),
                options=options | {"time_limit": max(deadline - time.monotonic(), 1e-3)},
            )
        if result.status == _INFEASIBLE:
            return None
        if result.status != _OPTIMAL:
            raise Unproved
        changes = {}
        for column, runs in self._runs.items():
            own = result.x[self._starts[column] :]
            taken = int(own[: len(runs)].argmax())
            if runs[taken].cost:
                changes[column] = self._space.axes[column].along(runs[taken], round(own[len(runs) + taken]))
        return changes
