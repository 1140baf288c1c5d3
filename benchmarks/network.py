"""The graphical lasso path beside R's qgraph, each on one thread: python benchmarks/network.py

Needs GLASSWOOD_DATA, and Debian's r-cran-qgraph. Both get the same correlations and number of rows, and choose among
the same 100 penalties. Times are medians of repeated calls, after one call that is not timed. `whole` solves all 100
penalties, as qgraph does; `default` stops once EBIC is far behind its best, as `gw.network` does.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from glasswood.exploring.network.lasso import lasso_path
from glasswood.exploring.questionnaires.items import correlation_matrix

QGRAPH = """
given <- commandArgs(TRUE)
S <- unname(as.matrix(read.table(given[1])))
fit <- function() suppressMessages(suppressWarnings(qgraph::EBICglasso(S, as.numeric(given[2]), gamma = 0.5)))
write.table(fit(), given[1], row.names = FALSE, col.names = FALSE)
timed <- function() { started <- Sys.time(); fit(); as.numeric(Sys.time() - started, units = "secs") }
cat(median(replicate(as.integer(given[3]), timed())))
"""


def questionnaire(n_rows: int, n_items: int, n_traits: int) -> pd.DataFrame:
    """Five-point answers to items that load on correlated traits."""
    random = np.random.default_rng(n_items)
    traits = 0.85 * random.normal(size=(n_rows, n_traits)) + 0.5 * random.normal(size=(n_rows, 1))
    loadings = random.uniform(0.4, 0.8, n_items)
    latent = traits[:, np.arange(n_items) % n_traits] * loadings
    latent += random.normal(size=latent.shape) * np.sqrt(1 - loadings**2)
    return pd.DataFrame(np.digitize(latent, [-1.3, -0.5, 0.4, 1.2]).astype(float))


def median_seconds(call, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def side_by_side(items: pd.DataFrame, repeats: int) -> dict[str, float]:
    matrix, n_rows = correlation_matrix(items)[0].to_numpy(), len(items)
    with tempfile.TemporaryDirectory() as folder:
        file, script = Path(folder, "matrix.txt"), Path(folder, "fit.R")
        np.savetxt(file, matrix)
        script.write_text(QGRAPH)
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = ["Rscript", script, file, str(n_rows), str(repeats)]
        theirs_took = float(subprocess.check_output(command, env=one_thread))
        theirs = np.loadtxt(file)
    ours = lasso_path(matrix, n_rows, 0.5).partials
    whole = median_seconds(lambda: lasso_path(matrix, n_rows, 0.5, is_whole=True), repeats)
    default = median_seconds(lambda: lasso_path(matrix, n_rows, 0.5), repeats)
    return {
        "rows": n_rows,
        "items": len(matrix),
        "qgraph edges": np.count_nonzero(theirs) // 2,
        "our edges": np.count_nonzero(ours) // 2,
        "largest gap": np.abs(ours - theirs).max(),
        "qgraph ms": 1000 * theirs_took,
        "whole ms": 1000 * whole,
        "default ms": 1000 * default,
        "whole, times": theirs_took / whole,
        "default, times": theirs_took / default,
    }


def main() -> None:
    bfi = pd.read_csv(Path(os.environ["GLASSWOOD_DATA"], "more/bfi.csv")).loc[:, "A1":"O5"]
    tables = {
        "bfi": (bfi, 21),
        "bfi, complete rows": (bfi.dropna(), 21),
        "simulated, small": (questionnaire(300, 12, 3), 21),
        "simulated, medium": (questionnaire(1000, 60, 6), 5),
        "simulated, large": (questionnaire(4000, 135, 27), 3),
    }
    with threadpool_limits(1):
        rows = {name: side_by_side(*given) for name, given in tables.items()}
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
