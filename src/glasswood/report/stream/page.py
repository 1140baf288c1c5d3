"""A stream's account as a page."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from glasswood.models.phrases import printable
from glasswood.report.canvas import ACCENT, MUTED, PALETTE, figure
from glasswood.report.model import drawing
from glasswood.report.pages import page
from glasswood.report.record import record_entries
from glasswood.report.stream import text as words
from glasswood.streams.prequential import Prequential
from glasswood.streams.run import Streamed

MOST_STRETCHES = 100


def stream_page(result: Streamed) -> str:
    model, remark = words.shown(result)
    record = result.model.record
    return page(
        "stream.html",
        f"Learning {printable(model.target.name)} from a stream",
        what_if=None,
        result=result,
        words=words,
        curve=_accuracy(result.account),
        drawn=drawing(model, None),
        remark=remark.replace("`", ""),
        record=record and record_entries(record),
    )


@figure("Accuracy along the stream, with drifts and two baselines", 7.6, 3.3, (0.6, 0.5, 0.35, 0.5))
def _accuracy(axes: Axes, account: Prequential) -> None:
    curve = account.curve["accuracy"]
    ends = curve.iloc[:: -max(len(curve) // MOST_STRETCHES, 1)].iloc[::-1]
    rows = ends.index.to_numpy()
    stretches = np.diff(ends.to_numpy() * rows, prepend=0) / np.diff(rows, prepend=0)
    axes.plot(curve.index, curve, color=ACCENT, lw=2, marker=("o" if len(curve) == 1 else ""), label="so far", zorder=4)
    axes.stairs(stretches, [0, *rows], baseline=None, color=ACCENT, alpha=0.45, lw=1, label="in each stretch")
    for (name, share), colour, dashes in zip(account.baselines.items(), (MUTED, PALETTE[2]), ("--", ":"), strict=True):
        axes.axhline(share, color=colour, ls=dashes, lw=1.2, label=f"{name} {share:.1%}")
    if account.drifts:
        foot = np.full(len(account.drifts), 0.03)
        style: dict = {"marker": "|", "ls": "", "ms": 10, "color": PALETTE[1], "transform": axes.get_xaxis_transform()}
        axes.plot(account.drifts, foot, label="drift", **style)
    low, high = axes.get_ylim()
    axes.set(xlim=(0, account.n_rows), ylim=(low - 0.08 * (high - low), min(high, 1.005)), xlabel="rows")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    axes.legend(
        loc="lower left", bbox_to_anchor=(-0.02, 1.02), ncols=5, columnspacing=1.1, handlelength=1.6, fontsize=8
    )
