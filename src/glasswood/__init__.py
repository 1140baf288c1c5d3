"""Decision models that fit on a page, with an honest account of what they give up."""

from importlib import import_module
from typing import Any

from glasswood.version import __version__ as __version__

# Public names load on first use, so that `glasswood --help` and `predict` pay for no more than they need.
_HOMES = {
    "Comparison": "workflows.comparison",
    "GlasswoodError": "errors",
    "Model": "models.model",
    "advise": "workflows.guide.advise",
    "Training": "workflows.training",
    "audit": "workflows.audit",
    "evaluate": "monitoring.evaluate",
    "Evaluation": "monitoring.evaluation",
    "explain": "answers.reasons",
    "embed": "exploring.embeddings.embed",
    "explore": "exploring.profile.explore",
    "export": "exports",
    "importance": "answers.importance",
    "reasons": "answers.reasons",
    "recourse": "answers.recourse",
    "with_limits": "answers.recourse",
    "with_rules": "models.overrides",
    "column_kinds": "data.intake",
    "compare": "workflows.compare",
    "demo_loans": "data.demo",
    "factors": "exploring.questionnaires.factors",
    "scales": "exploring.questionnaires.scales",
    "network": "exploring.network.build",
    "validity": "workflows.validity",
    "learner": "learners.table",
    "map": "exploring.map.build",
    "Map": "exploring.map.result",
    "load": "models.file",
    "prequential": "streams.prequential",
    "watchlist": "answers.watchlist",
    "read": "data.files.dispatch",
    "refit": "workflows.refit",
    "save": "models.file",
    "train": "workflows.train",
}


def _homes() -> dict[str, str]:
    from glasswood.learners.table import class_homes

    return _HOMES | class_homes()


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return sorted(_homes())
    home = _homes().get(name)
    if home is None:
        raise AttributeError(f"module 'glasswood' has no attribute {name!r}")
    return getattr(import_module(f"glasswood.{home}"), name)


def __dir__() -> list[str]:
    return sorted([*_homes(), "__version__"])
