"""An evaluation as a page."""

from typing import TYPE_CHECKING, Any

from glasswood.models.phrases import printable
from glasswood.report import figures
from glasswood.report.evaluation import text as words
from glasswood.report.pages import fragment, page
from glasswood.report.record import cutoff_rows, record_entries

if TYPE_CHECKING:
    from glasswood.monitoring.evaluation import Evaluation

MOST_DRAWN_COLUMNS = 5


def evaluation_page(result: "Evaluation") -> str:
    title = f"Evaluating the model of {printable(result.model.target.name)}"
    return page("evaluation.html", title, what_if=None, **_context(result))


def evaluation_fragment(result: "Evaluation") -> str:
    return fragment("evaluation.html", **_context(result))


def _context(result: "Evaluation") -> dict[str, Any]:
    drawn = [] if result.score_bins is None else [("The score", result.score_bins)]
    drawn += [(printable(name), result.bins[name]) for name in words.shifted(result)[:MOST_DRAWN_COLUMNS]]
    bands = result.calibration
    model = result.model
    return {
        "result": result,
        "words": words,
        "shares": [(name, figures.shares(bins)) for name, bins in drawn],
        "calibration": None
        if bands is None
        else figures.calibration_since(bands, result.training_calibration, model.target.is_numeric),
        "cutoffs": result.separation and cutoff_rows(result.separation),
        "record": model.record and record_entries(model.record),
    }
