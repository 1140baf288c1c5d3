"""Our best black box beside the mean of four early-stopped CatBoost models: python benchmarks/rival.py [TABLE ...]

Ten-fold log loss, or RMSE. CatBoost's scores are cached, as it takes an hour or more for all tables.
"""

import argparse
from functools import partial

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import glasswood as gw
from peers.python_peers import held_out_loss, peer_score
from tables import TABLES

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    names = parser.parse_args().tables
    ratios = []
    print(f"{'table':20}{'boosting':>12}{'CatBoost':>12}{'ratio':>8}")
    for name in names:
        table = TABLES[name]
        with threadpool_limits(1):
            own = held_out_loss(partial(gw.learner, "boosting", table.task), table)
            peer = peer_score("four-catboosts", table)
        ratios.append(own / peer)
        print(f"{name:20}{own:12.5g}{peer:12.5g}{own / peer:8.3f}", flush=True)
    print(f"geometric mean {gmean(ratios):.4f}; the worst is {names[np.argmax(ratios)]} at {max(ratios):.3f}")
