"""Setting a panel up so that each row holds what was known then, and its outcome some periods ahead."""

from typing import Any

import pandas as pd

from glasswood.common.arguments import as_list, require_count
from glasswood.common.options import Options
from glasswood.data.encoding import distinct_levels, level_text
from glasswood.data.frames import require_columns
from glasswood.data.inference import infer
from glasswood.data.panel import MOST_LAGS, Panel, learn_clock
from glasswood.errors import GlasswoodError

MOST_PERIODS_AHEAD = 100_000


def make_panel(
    frame: pd.DataFrame, target: str, task: str, group: str | None, options: Options
) -> tuple[Panel, dict[str, Any]]:
    """Also the kinds of the outcome as an input, and of the columns that look back."""
    time = options.table.time
    if group is None or not isinstance(time, str):
        raise GlasswoodError("--horizon needs the unit and the period: --group and --time (Python: group=, time=).")
    horizon = require_count("horizon", options.inputs.horizon, 1, MOST_PERIODS_AHEAD)
    lags = require_count("lags", options.inputs.lags, 1, MOST_LAGS)
    lag = as_list(options.inputs.lag)
    kinds = dict(options.table.kinds or {})
    require_columns(frame, lag, "to lag")
    kinds = kinds | {target: _kind_as_input(frame[target], task, kinds.get(target))}
    lagged = infer(frame[list(dict.fromkeys(lag))], {name: kinds[name] for name in lag if name in kinds})[0]
    for column in lagged:
        if not column.is_usable:
            raise GlasswoodError(f"{column.name!r} is read as {column.kind}, which cannot be lagged. See --kind.")
    panel = Panel(group, learn_clock(frame, group, time, kinds.get(time)), target, horizon, lagged, lags)
    for name in (panel.target_name, *panel.sources):
        if name in frame:
            raise GlasswoodError(f"The table has a column {name!r}, a name that the horizon needs. Rename it.")
    past = {name: own.levels if own.kind == "ordered" else own.kind for name, own in panel.sources.items()}
    return panel, {target: kinds[target], **past}


def _kind_as_input(values: pd.Series, task: str, stated: Any) -> Any:
    if task == "regression":
        return "number"
    if stated is None and getattr(values.dtype, "ordered", False):
        return "ordered"
    is_order = stated is not None and not isinstance(stated, str)
    covers = is_order and {text for text in distinct_levels(values)[1] if text.strip()} <= {*map(level_text, stated)}
    return stated if covers else "category"
