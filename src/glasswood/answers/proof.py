"""The provably cheapest changes for a readable model: a best-first search of its regions."""

import heapq
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from glasswood.answers.enumeration import Enumeration, TooWide
from glasswood.answers.goal import Bound, Goal, Unproved
from glasswood.answers.space import Changes, Region, Space
from glasswood.models.additive import Additive
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree

if TYPE_CHECKING:
    from glasswood.answers.program import Program

MOST_REGIONS = 2000
MARGINS = (-1e-10, 1e-8, 1e-6)
"""A solution on a bound may fall on its wrong side when the model adds it up. It is then sought a little inside."""


@dataclass(frozen=True)
class _Lead:
    region: Region
    place: int
    """The node or rule that the region's cases reach."""
    bounds: tuple[Bound, ...] = ()
    is_final: bool = False
    """Whether a case that is in the region and within the bounds meets the goal."""
    program: "Enumeration | Program | None" = None
    solved: Changes | None = None


class Proof:
    def __init__(self, space: Space, goal: Goal, most_changes: int | None, deadline: float) -> None:
        self._space, self._goal, self._most_changes, self._deadline = space, goal, most_changes, deadline
        self._form, self._ticket = goal.model.learned, count()
        self._leads: list[tuple[float, int, _Lead]] = []
        self._found: list[set[int]] = []
        values = getattr(self._form, "values", np.empty((0, goal.model.target.n_outputs)))
        self._is_good = goal.is_met(goal.model.settled(values)).tolist()

    def cheapest_first(self) -> Iterator[Changes]:
        """Each after the first is the cheapest that leaves alone some column of every earlier one."""
        if not self._space.is_straight:
            raise Unproved
        for region in self._past_policy_rules():
            self._enter(region)
        while self._leads:
            if time.monotonic() > self._deadline:
                raise Unproved
            lead = heapq.heappop(self._leads)[2]
            if not lead.is_final:
                self._descend(lead)
            elif changes := self._settle_sums(lead) if lead.bounds else self._settle(lead):
                self._found.append(set(changes))
                yield changes
                self._push(lead.region, replace(lead, solved=None), self._space.cost(changes))

    def _past_policy_rules(self) -> list[Region]:
        """The regions that no rule bars from the goal. Those where a rule grants it become leads."""
        model, regions = self._goal.model, [Region()]
        for rule in model.overrides:
            masks = [(each.column, self._space.clause_mask(each)) for each in rule.clauses]
            if self._goal.is_met(model.settled(np.array([rule.outputs])))[0]:
                for region in regions:
                    self._push(self._space.narrowed(region, masks), _Lead({}, 0, is_final=True))
            else:
                regions = [part for region in regions for part in self._space.without(region, masks)]
            if len(regions) > MOST_REGIONS:
                raise Unproved
        return regions

    def _enter(self, region: Region) -> None:
        if not isinstance(self._form, RuleList):
            self._push(region, _Lead({}, 0))
            return
        for place, rule in enumerate(self._form.rules):
            if self._is_good[place]:
                masks = [(each.column, self._space.mask(each)) for each in rule]
                self._push(self._space.narrowed(region, masks), _Lead({}, place, is_final=True))

    def _push(self, region: Region | None, lead: _Lead, floor: float = 0.0) -> None:
        if region is not None:
            cost, changes = self._space.cheapest(region)
            if len(changes) <= (self._most_changes or math.inf):
                heapq.heappush(self._leads, (max(cost, floor), next(self._ticket), replace(lead, region=region)))

    def _descend(self, lead: _Lead) -> None:
        form, node = self._form, lead.place
        if isinstance(form, Tree) and (children := form.routes.children(node)):
            for branch, child in enumerate(children):
                if node in form.scores:
                    cut = float(form.routes.thresholds[node])
                    side = Bound(form.scores[node], np.ones(1), *((cut, math.inf) if branch else (-math.inf, cut)))
                    self._push(lead.region, _Lead({}, child, (*lead.bounds, side)))
                else:
                    condition = form.routes.condition(node, branch)
                    region = self._space.narrowed(lead.region, [(condition.column, self._space.mask(condition))])
                    self._push(region, _Lead({}, child, lead.bounds))
        elif total := form.leaf_models.get(node) if isinstance(form, Tree) else form:
            assert isinstance(total, Additive)
            if (ways := self._goal.ways(total)) is None:
                raise Unproved
            for bounds in ways:
                self._push(lead.region, replace(lead, bounds=(*lead.bounds, *bounds), is_final=True))
        elif self._is_good[node]:
            self._push(lead.region, replace(lead, is_final=True))

    def _settle(self, lead: _Lead) -> Changes | None:
        """The region's cheapest case, unless that repeats earlier advice or an earlier rule takes it."""
        space, changes = self._space, self._space.cheapest(lead.region)[1]
        trap = next(
            (
                [(column, space.everywhere(column) - 1) for column in own]
                for own in self._found
                if own <= changes.keys()
            ),
            None,
        )
        if trap is None and isinstance(self._form, RuleList):
            earlier = zip(self._form.rules[: lead.place], self._is_good, strict=False)
            taken = next((rule for rule, is_good in earlier if not is_good and space.meets(changes, rule)), None)
            trap = None if taken is None else [(each.column, space.mask(each)) for each in taken]
        if trap is None:
            return changes
        for part in space.without(lead.region, trap):
            self._push(part, lead)
        return None

    def _settle_sums(self, lead: _Lead) -> Changes | None:
        """A solved lead goes back in at its true cost, and is the answer when it comes out again."""
        if lead.solved is not None and not any(own <= lead.solved.keys() for own in self._found):
            return lead.solved
        try:
            return self._solve(lead, lead.program or Enumeration(self._space, lead.region, lead.bounds))
        except TooWide:
            from glasswood.answers.program import Program  # SciPy is slow to load, and most cases do without it.

            return self._solve(lead, Program(self._space, lead.region, lead.bounds))

    def _solve(self, lead: _Lead, program: "Enumeration | Program") -> Changes | None:
        for margin in MARGINS:
            changes = program.solve(self._most_changes, self._found, margin, self._deadline)
            if changes is None:
                return None
            if self._goal.is_met(self._goal.model.encoded_outputs(self._space.cases([changes])))[0]:
                self._push(lead.region, replace(lead, program=program, solved=changes), self._space.cost(changes))
                return None
        raise Unproved
