"""`map` against its targets: python benchmarks/mapper.py speed|million|gains

`speed` maps California housing beside scikit-learn's KernelDensity and KeplerMapper (pip install kmapper), on the same
points and bandwidth. `million` reports time and peak memory. `gains` counts verdicts on made-up tables.
"""

import argparse
import os
import resource
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

import glasswood as gw
from glasswood.exploring.points import points_of, unlabelled


def timed(job):
    start, cpu = time.perf_counter(), time.process_time()
    return job(), time.perf_counter() - start, time.process_time() - cpu


def speed() -> None:
    import kmapper
    from sklearn.cluster import DBSCAN
    from sklearn.neighbors import KernelDensity
    from sklearn.preprocessing import StandardScaler

    table = gw.read(Path(os.environ["GLASSWOOD_DATA"], "more/california_housing.csv.gz")).iloc[:, :-1]
    gw.map(table[:500])
    result, ours, our_cpu = min((timed(lambda: gw.map(table)) for _ in range(3)), key=lambda run: run[1])
    points, used = points_of(unlabelled(table))[1], result.settings

    def peer():
        lens = KernelDensity(bandwidth=used["bandwidth"]).fit(points).score_samples(points)
        cover = kmapper.Cover(used["intervals"][0], used["overlap"])
        kmapper.KeplerMapper().map(lens[:, None], points, cover=cover, clusterer=DBSCAN())
        return lens

    lens, theirs, their_cpu = timed(peer)
    print(f"Glasswood {ours:.2f} s, peer {theirs:.1f} s: {theirs / ours:.0f}x ({their_cpu / our_cpu:.0f}x by CPU time)")
    print(f"Rank correlation of the lenses: {spearmanr(result.lens.iloc[:, 0], lens).statistic:.4f}")
    plain = StandardScaler().fit_transform(table.fillna(table.mean()))
    lens = KernelDensity(bandwidth="scott").fit(plain).score_samples(plain[::10])
    print(f"With plain scaling and Scott's bandwidth: {spearmanr(result.lens.iloc[::10, 0], lens).statistic:.4f}")


def million() -> None:
    random, n_rows = np.random.default_rng(0), 1_000_000
    kind = random.integers(6, size=n_rows)
    table = pd.DataFrame(
        {f"x{at}": (random.normal(0, 3, 6)[kind] + random.normal(size=n_rows)) * 3**at for at in range(16)}
    )
    for at in range(4):
        table[f"c{at}"] = pd.Categorical.from_codes((kind + random.poisson(0.5, n_rows)) % 6, list("abcdef"))
    result, seconds, cpu = timed(lambda: gw.map(table))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{n_rows:,} x {table.shape[1]}: {len(result.nodes)} nodes, {seconds:.1f} s ({cpu:.1f} CPU), {peak:.2f} GB")


def regimes(seed: int, n_rows: int = 3000) -> pd.DataFrame:
    """Six groups of rows, each with its own rule."""
    random = np.random.default_rng(seed)
    kind, values = random.integers(6, size=n_rows), random.normal(size=(n_rows, 8))
    y = (values * random.normal(size=(6, 8))[kind]).sum(axis=1) > 0
    return pd.DataFrame(values + random.normal(0, 4, (6, 8))[kind]).add_prefix("x").assign(y=y)


def noise(seed: int) -> pd.DataFrame:
    """Classes for an even seed, and a number for an odd one."""
    random = np.random.default_rng(seed)
    y = random.normal(size=1000) if seed % 2 else random.random(1000) < 0.3
    return pd.DataFrame(random.normal(size=(1000, 6))).add_prefix("x").assign(y=y)


def panel(seed: int) -> pd.DataFrame:
    """Units whose columns and outcome barely move, and have nothing to do with each other."""
    random, unit = np.random.default_rng(seed), np.tile(np.arange(120), 12)
    values = random.normal(size=(120, 6))[unit] + random.normal(0, 0.1, (len(unit), 6))
    y = (random.random(120) < 0.5)[unit] ^ (random.random(len(unit)) < 0.05)
    return pd.DataFrame(values).add_prefix("x").assign(y=y, unit=unit, period=np.arange(12).repeat(120))


def gains(n_seeds: int = 10) -> None:
    cases = {
        "regimes": (regimes, {}),
        "noise": (noise, {}),
        "panel, random split": (panel, {"exclude": ["unit", "period"]}),
        "panel, group": (panel, {"group": "unit", "exclude": "period"}),
        "panel, group and time": (panel, {"group": "unit", "time": "period"}),
    }
    for name, (make, options) in cases.items():
        tables = pd.concat(gw.map(make(seed), "y", seed=seed, **options).comparison.table for seed in range(n_seeds))
        helped = f"{tables['nodes_helped'].sum()} of {tables['nodes_tested'].sum()} node tests help"
        print(f"{name}: {dict(Counter(tables['verdict']))}; {helped}")
        print("  mean gain:", tables.groupby("learner", sort=False)["gain"].mean().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=(jobs := {"speed": speed, "million": million, "gains": gains}))
    with threadpool_limits(1):
        jobs[parser.parse_args().what]()
