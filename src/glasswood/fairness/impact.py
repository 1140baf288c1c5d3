"""Adverse impact: how often each group gets the favourable outcome, against the group that gets it most."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from glasswood.common.plain import plain
from glasswood.data.encoding import as_spelt_in
from glasswood.errors import GlasswoodError, suggest
from glasswood.fairness.differences import differences
from glasswood.fairness.groups import BLANK_GROUP, LEAST_GROUP, Grouping
from glasswood.scoring.intervals import Z

SHARES = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
FOUR_FIFTHS = 0.8 - 1e-12
"""Less a rounding error, so that exactly four fifths is met."""
FEW_SELECTED = 0.25
"""A model that selects under this share of the observed rate selects almost nobody."""


@dataclass(frozen=True)
class Selection:
    """Some decisions on some rows, with what else is known of them."""

    rows: np.ndarray
    selected: np.ndarray
    deserved: np.ndarray | None = None
    """Whether the actual outcome was the favourable one."""
    chances: np.ndarray | None = None
    folds: np.ndarray | None = None
    units: np.ndarray | None = None
    """Rows that share one are not independent."""
    stated: dict[str, pd.Series] = field(default_factory=dict)
    """A column to serve as the "score" in place of the chances, or as the "outcome" in place of `deserved`."""
    weights: np.ndarray | None = None

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    def means(self, values: dict[str, np.ndarray], labels: np.ndarray) -> pd.DataFrame:
        """For each group, over the rows that have a value."""
        table = pd.DataFrame(values, dtype=float)
        weights = table.notna().mul(1.0 if self.weights is None else self.weights, axis=0)
        return (table * weights).groupby(labels).sum() / weights.groupby(labels).sum()

    def of_cases(self, places: np.ndarray, weights: np.ndarray) -> Selection:
        """The rows at these places, each a case of its own however often it is listed."""
        return Selection(
            self.rows[places],
            self.selected[places],
            None if self.deserved is None else self.deserved[places],
            None if self.chances is None else self.chances[places],
            units=np.arange(len(places)),
            stated={role: values.iloc[places] for role, values in self.stated.items()},
            weights=None if (weights == 1).all() else weights,
        )

    def top(self, share: float) -> Selection:
        """The rows with the best chances in each fold. Rows that tie go together."""
        assert self.chances is not None
        folds = np.zeros(len(self.rows)) if self.folds is None else self.folds
        weights = pd.Series(np.ones(len(folds)) if self.weights is None else self.weights)
        ties = weights.groupby([folds, -self.chances])
        totals = ties.sum()
        in_fold = totals.groupby(level=0)
        # The mean rank of the rows that tie, as a share of their fold.
        ranks = (in_fold.cumsum() - (totals - ties.mean()) / 2) / in_fold.transform("sum")
        return replace(self, selected=ranks.to_numpy()[ties.ngroup()] <= share)

    @property
    def share(self) -> float:
        return self.mean(self.selected)

    @property
    def observed_rate(self) -> float:
        return np.nan if self.deserved is None else self.mean(self.deserved)

    @property
    def selects_almost_nobody(self) -> bool:
        return self.chances is not None and self.share < FEW_SELECTED * self.observed_rate

    def at_observed_rate(self) -> Selection:
        return self.top(self.observed_rate)


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    favourable: str
    subject: str
    """Whose decisions these are."""
    table: pd.DataFrame
    """A row for each group of each protected attribute and of their intersection."""
    by_cutoff: pd.DataFrame | None
    """Each attribute's lowest ratio when the model selects each share of the rows."""
    notes: list[str]
    stand_ins: dict[str, list[str]] = field(default_factory=dict)
    """For each attribute, the model's columns that reveal it."""
    without_stand_ins: pd.DataFrame | None = None
    differences: pd.DataFrame | None = None
    """Each group against the reference: Cohen's d of the score and the outcome, and differential prediction."""
    measures: dict[str, str] = field(default_factory=dict)
    """What the "score" and the "outcome" of `differences` are."""

    def to_dict(self) -> dict[str, Any]:
        return plain(vars(self))

    def __repr__(self) -> str:
        from glasswood.report.audit import audit_text

        return audit_text(self)

    def _repr_html_(self) -> str:
        from glasswood.report.audit import audit_fragment

        return audit_fragment(self)


@dataclass(frozen=True)
class Auditor:
    groupings: list[Grouping]
    favourable: str
    references: Sequence[str] = ()

    def __post_init__(self) -> None:
        known = sorted({group for each in self.groupings for group in pd.unique(each.labels)})
        for name in self.references:
            if name not in known:
                raise GlasswoodError(f"The reference {name!r} is not one of the groups. {suggest(name, known)}")

    def audit(self, selection: Selection, subject: str) -> Audit:
        notes = []
        by_cutoff = None
        if selection.chances is not None:
            ratios = [self.lowest_ratios(selection.top(share)) for share in SHARES]
            by_cutoff = pd.DataFrame(ratios, pd.Index(SHARES, name="share_selected"))
        if selection.selects_almost_nobody:
            notes.append(
                f"At its own cut-off the model selects {selection.share:.1%} of rows, almost nobody. "
                f"It is audited at the observed rate, {selection.observed_rate:.1%}."
            )
            selection = selection.at_observed_rate()
            if abs(selection.share / selection.observed_rate - 1) > 0.1:
                notes.append(f"Rows with equal chances go together, which makes that {selection.share:.1%}.")
        tables = {each.name: self._table(each, selection) for each in self.groupings}
        table = pd.concat(tables, names=["attribute", "group"])
        measures = self._measures(selection)
        if measures and selection.weights is not None:
            notes.append(
                "Rates are weighted. Standardised differences and differential prediction count each row once."
            )
        return Audit(
            self.favourable,
            subject,
            table,
            by_cutoff,
            notes,
            differences=self._differences(selection, measures) if measures else None,
            measures={role: str(values.name) for role, values in measures.items()},
        )

    def _measures(self, selection: Selection) -> dict[str, pd.Series]:
        own = {
            "score": (selection.chances, f"the model's chance of {self.favourable}"),
            "outcome": (selection.deserved, f"1 for an actual {self.favourable}, else 0"),
        }
        known = {role: pd.Series(values, name=name) for role, (values, name) in own.items() if values is not None}
        return known | selection.stated

    def _differences(self, selection: Selection, measures: dict[str, pd.Series]) -> pd.DataFrame | None:
        rows = pd.DataFrame({role: values.to_numpy(float) for role, values in measures.items()})
        rows["unit"] = selection.rows if selection.units is None else selection.units
        tables = {}
        for grouping in self.groupings:
            counts, reference = self._counts(grouping, selection)
            if reference is not None and len(counts) > 1:
                labelled = rows.assign(group=grouping.labels[selection.rows])
                tables[grouping.name] = differences(labelled, counts.index, reference)
        return pd.concat(tables, names=["attribute", "group"]) if tables else None

    def lowest_ratios(self, selection: Selection) -> dict[str, float]:
        """Among the groups that are large enough to tell."""
        lowest = {}
        for grouping in self.groupings:
            counts, reference = self._counts(grouping, selection)
            others = counts["rate"][counts["cases"] >= LEAST_GROUP].drop([reference, BLANK_GROUP], errors="ignore")
            rate = counts["rate"].get(reference, 0)
            lowest[grouping.name] = float(others.min() / rate) if rate else np.nan
        return lowest

    def _counts(self, grouping: Grouping, selection: Selection) -> tuple[pd.DataFrame, str | None]:
        labels = grouping.labels[selection.rows]
        counts = pd.Series(selection.selected).groupby(labels).agg(cases="size", selected="sum")
        counts = counts.join(selection.means({"rate": selection.selected}, labels))
        counts = counts.sort_values(["rate", "cases"], ascending=False)
        named = [each for each in counts.index if each in self.references]
        large = [each for each in counts.index[counts["cases"] >= LEAST_GROUP] if BLANK_GROUP not in each]
        return counts, next(iter(named + large), None)

    def _table(self, grouping: Grouping, selection: Selection) -> pd.DataFrame:
        counts, reference = self._counts(grouping, selection)
        labels = grouping.labels[selection.rows]
        evidence = counts[["selected", "cases"]]
        if selection.weights is not None:
            # A weighted group is as much evidence as Kish's effective number of rows.
            sums = pd.DataFrame({"plain": selection.weights, "squared": selection.weights**2}).groupby(labels).sum()
            cases = (sums["plain"] ** 2 / sums["squared"]).loc[counts.index]
            evidence = pd.DataFrame({"selected": counts["rate"] * cases, "cases": cases})
        against = (0, 0) if reference is None else evidence.loc[reference].tolist()
        compared = [
            _compared(selected, cases, against[0], against[1], group == reference)
            for group, selected, cases in evidence.itertuples()
        ]
        table = counts.join(pd.DataFrame(compared, counts.index))
        if selection.deserved is not None:
            deserved = selection.deserved
            selected = selection.selected
            rates = {
                "false_selection": np.where(deserved, np.nan, selected),
                "false_rejection": np.where(deserved, ~selected, np.nan),
            }
            rates |= {"observed": deserved} | ({} if selection.chances is None else {"predicted": selection.chances})
            table = table.join(selection.means(rates, labels))
        return table


def _compared(
    selected: float, cases: float, their_selected: float, their_cases: float, is_reference: bool
) -> dict[str, Any]:
    ratio = low = high = p_value = np.nan
    verdict = "reference" if is_reference else "undefined"
    if their_selected:
        ratio = selected * their_cases / (cases * their_selected)
    if their_cases and not is_reference:
        cells = np.rint([[selected, cases - selected], [their_selected, their_cases - their_selected]])
        p_value = fisher_exact(cells.astype(np.int64)).pvalue
    if their_selected and not is_reference:
        # Walter's interval for the log of a ratio: half a case is added, so that it exists for a count of 0.
        rates = (np.array([selected, their_selected]) + 0.5) / (np.array([cases, their_cases]) + 0.5)
        error = np.sqrt(np.sum((1 / rates - 1) / (np.array([cases, their_cases]) + 0.5)))
        low, high = rates[0] / rates[1] * np.exp([-Z * error, Z * error]) * [selected > 0, 1]
        verdict = "met" if ratio >= FOUR_FIFTHS else "not met"
    if min(cases, their_cases) < LEAST_GROUP and not is_reference:
        verdict = "too few to tell"
    return {"ratio": ratio, "ratio_low": low, "ratio_high": high, "p_value": p_value, "four_fifths": verdict}


def favourable_text(favourable: Any, known: Sequence[str], where: str) -> str:
    if favourable is None:
        raise GlasswoodError(
            f"Name the outcome that people want: --favourable (Python: favourable=). {suggest('', known)}"
        )
    if (text := as_spelt_in(favourable, known)) not in known:
        raise GlasswoodError(f"{where} has no outcome {favourable!r}. {suggest(favourable, known)}")
    return text
