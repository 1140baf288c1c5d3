"""Policy rules for the models of `compare` and `train`."""

from glasswood.experiment.preparation import Finding, Prepared
from glasswood.learners.base import constant
from glasswood.models.model import Model
from glasswood.models.overrides import with_rules
from glasswood.models.phrases import named
from glasswood.monitoring.drift_counts import rules_decide
from glasswood.scoring.decision import Policy


def ruled(rules: list[str], prepared: Prepared, model: Model) -> Model:
    return with_rules(model, rules, prepared.whole) if rules else model


def rule_findings(rules: list[str], prepared: Prepared, policy: Policy) -> list[Finding]:
    """The rules are tried on the model that knows no column, so that a faulty one stops the run before it starts."""
    if not rules:
        return []
    data = prepared.data
    bare = Model("baseline", data.schema, data.target, constant(data), policy.fixed, panel=prepared.panel)
    model = ruled(rules, prepared, bare)
    text = f"{rules_decide(model, prepared.whole, 'training row')} All scores are of the models before the rules."
    findings = [Finding("rules", text, tuple(model.columns_))]
    if prepared.protected:
        text = "The audit is of the model before its policy rules. To include them, audit the saved model."
        if read := [name for name in prepared.protected if name in model.columns_]:
            text += f" The rules read what is protected: {named(read)}."
        findings.append(Finding("rules", text, tuple(read), is_warning=True))
    return findings
