"""What the manual's examples take for granted: small synthetic tables with the columns that they name."""

import numpy as np
import pandas as pd

import glasswood as gw

N_ROWS = 300


def tables():
    random = np.random.default_rng(0)

    def noise():
        return random.normal(size=N_ROWS)

    def sentences(is_marked, marked, plain):
        filler = ["the", "we", "then", "our", "last", "week", "month", "team", "order", "work", "again", "was"]
        return [" ".join([marked if each else plain, *random.choice(filler, 7)]) for each in is_marked]

    ability, unhappy, area = noise(), noise() > 0, random.uniform(40, 200, N_ROWS).round()
    hired, spend = ability + noise() / 2 > 0, noise().round(2)
    traits = {trait: noise() for trait in "ACENO"}
    items = {
        f"{trait}{item}": (3.5 + score * (-1 if f"{trait}{item}" in ("E1", "E2") else 1) + noise()).round().clip(1, 6)
        for trait, score in traits.items()
        for item in range(1, 6)
    }
    towns, names = random.uniform(0, 100, (12, 2)), list("abcdefghijkl")
    columns = {
        "hires": {
            "race": random.choice(["black", "white"], N_ROWS),
            "Age": random.integers(20, 60, N_ROWS),
            "test": (50 + 10 * ability).round(),
            "statement": sentences(ability + noise() > 0, "I led", "I joined"),
            "hired": np.where(hired, "yes", "no"),
            "performance": np.where(hired, (ability + noise()).round(2), np.nan),
        },
        "complaints": {
            "comment": sentences(unhappy, "Awful, refund me", "Good service"),
            "left": np.where(unhappy + noise() / 3 > 0.5, "yes", "no"),
        },
        "ratings": {
            "programme": [f"P{row // 10}" for row in range(N_ROWS)],
            "quarter": [f"{2022 + row % 10 // 4}Q{row % 10 % 4 + 1}" for row in range(N_ROWS)],
            "spend": spend,
            "staff": random.integers(5, 50, N_ROWS),
            "rating": np.array(["Red", "Yellow", "Green"])[np.digitize(spend + noise() / 2, [-0.5, 0.5])],
        },
        "homes": {
            "id": np.arange(N_ROWS),
            "area": area,
            "district": random.choice(["north", "south"], N_ROWS),
            "price": (2000 * area * np.exp(noise() / 5)).round(),
        },
        "bfi": items | {"gender": random.choice(["female", "male"], N_ROWS), "age": random.integers(18, 70, N_ROWS)},
        "randu": {name: random.random(N_ROWS).round(4) for name in "xyz"},
        "clicks": {"seconds": area, "bought": np.where(area > 120, "yes", "no")},
        "log": {"seconds": area, "failed": np.where(area > 120, "yes", "no")},
        "roads": {"town": names} | {n: np.hypot(*(towns - at).T).round(1) for n, at in zip(names, towns, strict=True)},
        "links": {"a": list("aabcdde"), "b": list("bccdeff"), "votes": [3, 2, 4, 1, 5, 2, 3]},
        "constructs": {
            "construct": np.repeat(["grit", "diligence", "effort", "output"], 2),
            "measure": list("abbccdde"),
            "domain": np.repeat(["personality", "work"], 4),
        },
    }
    later = gw.demo_loans(N_ROWS, seed=1)
    loans = {"loans": gw.demo_loans(2 * N_ROWS)} | dict.fromkeys(["new", "held_out", "later", "today", "2025"], later)
    return loans | {name: pd.DataFrame(each) for name, each in columns.items()}


def write_files(folder, frames):
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    loans = frames["loans"]
    loans.to_excel(folder / "loans.xlsx", index=False)
    (folder / "loans.arff").write_text(
        "@relation loans\n@attribute debt_ratio numeric\n@attribute repaid {yes,no}\n@data\n"
        + loans[["debt_ratio", "repaid"]].to_csv(index=False, header=False, lineterminator="\n")
    )
    frames["clicks"].to_parquet(folder / "clicks.parquet")
    frames["clicks"].to_csv(folder / "visits.csv.gz", index=False)
    for name in ("glasswood-demo", "results"):
        (folder / name).mkdir()
    loans.to_csv(folder / "glasswood-demo/synthetic_loans.csv", index=False)
    gw.save(gw.train("repaid", loans, "scorecard", grid={}, folds=2), folder / "results/model.gw")


def variables(frames):
    """For Python examples, in a folder that holds the files."""
    model, new = gw.load("results/model.gw"), frames["new"]
    return {name: frame.copy() for name, frame in frames.items()} | {
        "gw": gw,
        "model": model,
        "case": new[model.predict(new) == "no"].iloc[0],
        "X": frames["loans"].drop(columns="repaid"),
        "y": frames["loans"]["repaid"],
        "X_more": new.drop(columns="repaid"),
        "y_more": new["repaid"],
    }
