"""What a model scores without the columns that may give its answer away, for the headline and the record."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glasswood.experiment.entrants import Entrant
from glasswood.experiment.run import Run, Runner
from glasswood.experiment.verdict import Assessment
from glasswood.models.phrases import named, printable, with_caution
from glasswood.models.record import Giveaway
from glasswood.scoring.metrics import Tested


def weigh_giveaway(
    run: Run, runner: Runner, entrant: Entrant, version: int = 0, quote: Callable[[Tested], str] | None = None
) -> Giveaway | None:
    """The same learner on the same splits. Only the user knows when a column is filled in, so the model keeps it.

    `quote` words the score, where the headline's own is not one of the run's metrics.
    """
    names = [name for finding in run.findings if finding.topic == "giveaway" for name in finding.columns]
    if not names or entrant.is_baseline:
        return None
    text = f"{named(names)} may give the answer away"
    without = runner.without(names, entrant, version, run.splits)
    if without is None:
        return Giveaway(tuple(names), f"{text}.", {})
    experiment = run.experiment
    scores = {key: float(metric.overall(without.tested)) for key, metric in experiment.metrics.items()}
    scores = {key: score for key, score in scores.items() if np.isfinite(score)}
    shown = dict.fromkeys([*experiment.quoted, *(each for each in experiment.metrics.values() if each.key == "auc")])
    quoted = named([f"{each.title} {each.text(scores[each.key])}" for each in shown if each.key in scores])
    quoted = quote(without.tested) if quote else quoted
    who = "the model" if entrant.name == "model" else printable(entrant.name)
    return Giveaway(tuple(names), f"{text}: without {'it' if len(names) == 1 else 'them'}, {who} has {quoted}.", scores)


def owning_up[Verdict: Assessment](verdict: Verdict, giveaway: Giveaway | None) -> Verdict:
    return replace(verdict, headline=with_caution(verdict.headline, giveaway.text if giveaway else None))
