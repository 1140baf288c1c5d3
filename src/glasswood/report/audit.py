"""An audit as text and as markup."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glasswood.fairness.groups import LEAST_GROUP
from glasswood.models.phrases import printable
from glasswood.report.estimates import with_interval
from glasswood.report.layout import aligned, hanging

if TYPE_CHECKING:
    from glasswood.fairness.impact import Audit

_TITLES = {
    "false_selection": "false select",
    "false_rejection": "false reject",
    "observed": "observed",
    "predicted": "predicted",
}
_LEAVING_OUT = "To leave out a stand-in: --exclude NAME (Python: exclude=)."


def ratio_text(value: float) -> str:
    """Never rounded up across four fifths."""
    return "n/a" if pd.isna(value) else "0.79" if 0.795 <= value < 0.8 - 1e-12 else f"{value:.2f}"


def _share(value: float) -> str:
    return "n/a" if pd.isna(value) else f"{value:.1%}"


def _difference_tables(found: pd.DataFrame) -> list[tuple[str, list[list[str]]]]:
    def rows(cells: dict[str, list[str]]) -> list[list[str]]:
        names = [f"{printable(group)} vs {printable(other)}" for (_, group), other in found["reference"].items()]
        return [["", *cells], *map(list, zip(names, *cells.values(), strict=True))]

    def column(name: str, decimals: int = 2) -> list[str]:
        return [with_interval(own, name, decimals) for _, own in found.iterrows()]

    sizes = {role: column(f"{role}_d") for role in ("score", "outcome") if f"{role}_d" in found}
    tables = [("Standardised differences (Cohen's d), with 95% intervals:", rows(sizes))]
    if "prediction" in found:
        gaps = {}
        for name in ("intercept", "slope"):
            # These are in the user's own units, which may be of any size.
            size = found[[name, f"{name}_low", f"{name}_high"]].abs().max(axis=1).median()
            decimals = int(np.clip(1 - np.floor(np.log10(size)), 2, 12)) if 1e-12 < size < np.inf else 2
            gaps[f"{name} difference"] = column(name, decimals)
        tables.append(("Differential prediction (Cleary):", rows(gaps | {"finding": list(found["prediction"])})))
    return tables


def audit_parts(audit: "Audit") -> dict[str, Any]:
    """The sentences, and each table with its caption as rows of cells."""
    tables = []
    extra = [name for name in _TITLES if name in audit.table]
    for attribute, groups in audit.table.groupby("attribute", sort=False):
        rows = [
            [
                printable(attribute),
                "cases",
                "selected",
                "ratio",
                "95% interval",
                "Fisher p",
                "four-fifths",
                *(_TITLES[name] for name in extra),
            ]
        ]
        for (_, group), own in groups.iterrows():
            interval = "" if pd.isna(own["ratio_low"]) else f"{own['ratio_low']:.2f} to {own['ratio_high']:.2f}"
            p_value = "" if pd.isna(own["p_value"]) else "<0.001" if own["p_value"] < 0.001 else f"{own['p_value']:.3f}"
            cells = (
                f"{own['cases']:,}",
                _share(own["rate"]),
                ratio_text(own["ratio"]),
                interval,
                p_value,
                own["four_fifths"],
            )
            rows.append([printable(group), *cells, *map(_share, own[extra])])
        tables.append(("", rows))
    if audit.differences is not None:
        tables += _difference_tables(audit.differences)
    if audit.by_cutoff is not None:
        rows = [[printable(name), *map(ratio_text, ratios)] for name, ratios in audit.by_cutoff.items()]
        tables.append(
            (
                "The lowest ratio at other cut-offs:",
                [["share selected", *(f"{each:.0%}" for each in audit.by_cutoff.index)], *rows],
            )
        )
    if (both := audit.without_stand_ins) is not None:
        rows = [
            [printable(name), *map(ratio_text if str(name).startswith("ratio") else "{:.3f}".format, own)]
            for name, own in both.items()
        ]
        tables.append(("The same learner with and without the stand-ins:", [["", *both.index], *rows]))
    failing = [
        f"{printable(group)} ({ratio_text(own['ratio'])})"
        for (_, group), own in audit.table.iterrows()
        if own["four_fifths"] == "not met"
    ]
    verdict = f"The four-fifths rule is not met for: {', '.join(failing)}."
    if not failing:
        is_told = (audit.table["four_fifths"] == "met").any()
        verdict = (
            "The four-fifths rule is met for every group that is large enough to tell."
            if is_told
            else "No group's ratio can be told."
        )
    legend = f"A ratio is a group's rate of {printable(audit.favourable)} over the reference's."
    legend += f" A group under {LEAST_GROUP} is too few to tell."
    if extra:
        legend += " False select and false reject are shares of those whose actual outcome was the opposite."
    if audit.differences is not None:
        legend += "".join(f" The {role} is {printable(name)}." for role, name in audit.measures.items())
        if "prediction" in audit.differences:
            legend += " An under-predicted group does better than the reference at the same score."
    return {
        "title": f"Adverse impact of {audit.subject}",
        "verdict": verdict,
        "notes": [*audit.notes, *([_LEAVING_OUT] if audit.stand_ins else [])],
        "tables": tables,
        "legend": legend,
    }


def audit_text(audit: "Audit") -> str:
    parts = audit_parts(audit)
    blocks = [[f"{parts['title']}.", *(hanging("- ", each) for each in [parts["verdict"], *parts["notes"]])]]
    blocks += [[*filter(None, [caption]), *aligned(rows)] for caption, rows in parts["tables"]]
    return "\n\n".join("\n".join(block) for block in [*blocks, [hanging("", parts["legend"])]])


def audit_fragment(audit: "Audit") -> str:
    from glasswood.report.pages import fragment

    return fragment("audit.html", impact=audit_parts(audit))
