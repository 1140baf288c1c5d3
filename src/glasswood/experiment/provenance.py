"""What `compare` and `train` add to a model's record: the data, the call, and what held-out rows showed."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import asdict, replace

from glasswood.common.arguments import as_list
from glasswood.common.options import Options
from glasswood.data.encoding import distinct_levels, encode
from glasswood.data.formula_syntax import read_syntax
from glasswood.data.intake import Intake
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.experiment.preparation import Prepared
from glasswood.experiment.weighting import column_of
from glasswood.models.model import Model
from glasswood.models.record import Giveaway, HeldOut
from glasswood.models.recording import changed
from glasswood.models.settings_text import as_keywords
from glasswood.models.summaries import of_held_out_scores
from glasswood.scoring.diagnostics import calibration
from glasswood.scoring.intervals import Estimate
from glasswood.scoring.metrics import Tested

_NO_PART_OF_THE_MODEL = ("data", "n_jobs", "scheduler", "progress")
_FOUND = {"identifier": "an identifier", "constant": "the same in every row", "wordless": "text without words"}


@dataclass(frozen=True)
class Provenance:
    fields: dict[str, Any]
    """Of the record."""
    is_from_shell: bool

    @classmethod
    def of(cls, intake: Intake, wanted: str, options: Options, prepared: Prepared) -> Provenance:
        """`wanted` is the target's column, or a formula."""
        call = options.call
        assert call
        frame = intake.frame
        numbers = {"weights": options.inputs.weights, "counts": options.inputs.counts}
        columns = {role: column_of(intake, given, role) for role, given in numbers.items()}
        asked = {name: value for name, value in call.arguments.items() if name not in _NO_PART_OF_THE_MODEL}
        by_row = [role for role, given in numbers.items() if given is not None and not isinstance(given, str)]
        settings = changed(call.function, {name: value for name, value in asked.items() if name not in by_row})
        settings |= {role: role for role in by_row}
        settings |= {name: name for name in ("card", "test") if name in settings}
        seed = int(options.run.seed)
        settings["seed"] = str(seed)
        source = _target_column(wanted, frame)
        fields = {
            "command": f"gw.{call.function.__name__}(data=data, {as_keywords(settings)})",
            "data_hash": table_hash(frame),
            "seed": seed,
            "settings": settings,
            "left_out": _left_out([name for name in frame.columns if name != source], options, prepared, columns),
            "as_number": {**intake.history.as_number, **prepared.codes},
            "outcome": prepared.outcome,
            **columns,
            "group": prepared.group,
        }
        origin = intake.history.origin
        return cls(fields | asdict(origin) if origin else fields, origin is not None)

    def keeping(self, giveaway: Giveaway | None) -> Provenance:
        return Provenance(self.fields | {"giveaway": giveaway}, self.is_from_shell)

    def stamped(
        self, model: Model, tested: Tested, scores: Mapping[str, Estimate], validation: str, access: str
    ) -> Model:
        assert model.record
        positive = model.decision.positive
        held_out = HeldOut(
            validation,
            stored_scores(scores),
            tuple(calibration(tested, positive).itertuples(index=False, name=None)),
        )
        fields = self.fields if self.is_from_shell else self.fields | {"command": self.fields["command"] + access}
        score = model.record.score or of_held_out_scores(tested.outputs, positive)
        return replace(model, record=replace(model.record, **fields, held_out=held_out, score=score))


def stored_scores(scores: Mapping[str, Estimate]) -> dict[str, tuple[float, float | None, float | None]]:
    """JSON has no NaN."""
    return {
        key: (float(value), None if np.isnan(low) else float(low), None if np.isnan(high) else float(high))
        for key, (value, low, high) in scores.items()
        if np.isfinite(value)
    }


def table_hash(frame: pd.DataFrame) -> str:
    """The same for the same names and values in the same order, however pandas holds them."""
    digest = hashlib.sha256()
    for name, values in frame.items():
        texts: list[str] = []
        if values.dtype.kind in "fiu":
            cells = values.to_numpy(np.float64, na_value=np.nan)
        elif values.dtype.kind == "M":
            cells = encode(values, Column(str(name), "date"))
        else:
            try:
                cells, texts = distinct_levels(values)
            except GlasswoodError:  # A column that is left out may hold lists.
                cells, texts = distinct_levels(values.map(str))
        digest.update(json.dumps([name, len(cells), texts]).encode())
        digest.update(np.where(cells == cells, cells + 0.0, np.nan).astype("<f8").tobytes())
    return digest.hexdigest()


def _target_column(wanted: str, frame: pd.DataFrame) -> str:
    if wanted in frame or "~" not in wanted:
        return wanted
    return read_syntax(wanted, frame.columns.tolist()).target.source


def _left_out(names: list[str], options: Options, prepared: Prepared, numbers: dict[str, str | None]) -> dict[str, str]:
    """`numbers` has the columns of the weights and the counts."""
    data = prepared.data
    offered = {
        data.schema.columns[data.schema.source(index)].name
        for index in range(len(data.schema.columns))
        if index not in data.hidden
    }
    found = {name: _FOUND[each.topic] for each in prepared.findings if each.topic in _FOUND for name in each.columns}
    roles: dict[Any, str] = {prepared.time: "the time", prepared.group: "the group"}
    roles |= {name: f"the {role}" for role, name in numbers.items()}
    roles |= dict.fromkeys(as_list(options.table.exclude), "excluded") | dict.fromkeys(prepared.protected, "protected")
    reasons = {name: found.get(name) if name in offered else roles.get(name, "not in the formula") for name in names}
    return {name: reason for name, reason in reasons.items() if reason}
