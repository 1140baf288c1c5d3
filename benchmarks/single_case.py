"""Microseconds for one case as a dict: through `predict`, and through the exported Python.

python benchmarks/single_case.py [--cpu-time]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import pandas as pd

import glasswood as gw

N_TRAINING_ROWS = 5000
N_CASES = 1000
N_ROUNDS = 7
LEARNERS = {
    "card in points": ("scorecard", {"points": True}),
    "scorecard": ("scorecard", {}),
    "linear": ("linear", {}),
    "cart": ("cart", {}),
    "part": ("part", {}),
    "lmt": ("lmt", {}),
}


def microseconds(answer: Callable[[Any], Any], cases: list[dict], clock: Callable[[], float]) -> float:
    """The median over rounds of the mean over different cases. The first call, which may compile, is left out."""
    answer(cases[0])
    rounds = []
    for _ in range(N_ROUNDS):
        start = clock()
        for case in cases:
            answer(case)
        rounds.append((clock() - start) / len(cases))
    return 1e6 * statistics.median(rounds)


def exported(model: Any, reasons: int | None) -> Callable[[Any], Any]:
    scope: dict[str, Any] = {}
    exec(gw.export(model, "python", reasons=reasons), scope)
    return scope["predict"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="count this process's time, for a busy machine")
    clock = time.process_time if parser.parse_args().cpu_time else time.perf_counter

    loans = gw.demo_loans(N_TRAINING_ROWS)
    outcome = loans.pop("repaid")
    later = gw.demo_loans(N_CASES, seed=1).drop(columns="repaid")
    cases = later.astype(object).where(later.notna(), None).to_dict("records")
    rows = {}
    for title, (key, settings) in LEARNERS.items():
        model = gw.learner(key, "classification", **settings).fit(loans, outcome).model_
        script = exported(model, None)
        assert [script(case)["prediction"] for case in cases] == model.predict(later).tolist()
        rows[title] = {
            "columns": len(model.columns_),
            "size": model.size_,
            "predict": microseconds(model.predict, cases, clock),
            "exported": microseconds(script, cases, clock),
            "exported, no reasons": microseconds(exported(model, 0), cases, clock),
        }
    print(pd.DataFrame.from_dict(rows, orient="index").round(1).to_string())


if __name__ == "__main__":
    main()
