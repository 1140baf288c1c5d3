"""Policy rules for the models of `compare` and `train`."""

import numpy as np

from glasswood.experiment.preparation import Finding, Prepared
from glasswood.learners.base import constant
from glasswood.models.model import Model
from glasswood.models.overrides import with_rules
from glasswood.models.phrases import counted, named, percent
from glasswood.models.record import Record
from glasswood.scoring.decision import Policy


def ruled(rules: list[str], prepared: Prepared, model: Model) -> Model:
    return with_rules(model, rules, prepared.whole) if rules else model


def try_rules(rules: list[str], prepared: Prepared, policy: Policy) -> tuple[np.ndarray | None, list[Finding]]:
    """Each row's outputs by the rules, or NaN, and what to tell the user.

    They are tried on the model that knows no column, so that a faulty one stops the run before it starts.
    """
    if not rules:
        return None, []
    data = prepared.data
    record = Record(outcome=prepared.outcome)
    bare = Model(
        "baseline", data.schema, data.target, constant(data), policy.fixed, panel=prepared.panel, record=record
    )
    model = ruled(rules, prepared, bare)
    outputs = np.empty((len(prepared.whole), data.target.n_outputs))
    for rows, matrix in model.inputs.batches(prepared.whole):
        outputs[rows] = np.where(model.deciding_rules(matrix)[:, None] > 0, model.encoded_outputs(matrix), np.nan)
    n_decided = int(np.count_nonzero(~np.isnan(outputs[:, 0])))
    text = f"Policy rules decide {counted(n_decided, 'training row')} ({percent(n_decided / len(outputs))})."
    findings = [Finding("rules", text, tuple(model.columns_))]
    if read := [name for name in prepared.protected if name in model.columns_]:
        text = f"The rules read what is protected: {named(read)}."
        findings.append(Finding("rules", text, tuple(read), is_warning=True))
    return outputs, findings
