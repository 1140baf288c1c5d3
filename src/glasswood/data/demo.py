"""A synthetic loan table. No row describes a real person."""

import numpy as np
import pandas as pd


def demo_loans(n_rows: int = 2000, seed: int = 0) -> pd.DataFrame:
    """Synthetic loans with the target `repaid`: numbers, categories, a date, blanks and an identifier."""
    random = np.random.default_rng(seed)
    age = random.integers(19, 72, n_rows)
    years_employed = np.minimum(random.gamma(1.6, 4, n_rows).astype(int), age - 18)
    income = np.round(random.lognormal(10.4, 0.42, n_rows) * (1 + 0.012 * years_employed), -2)
    amount = np.round(random.lognormal(8.6, 0.7, n_rows), -2)
    debt_ratio = np.round(random.beta(2.2, 5, n_rows), 2)
    late_payments = random.poisson(0.45, n_rows)
    account = random.choice(["current", "savings", "none"], n_rows, p=[0.5, 0.3, 0.2])
    purpose = random.choice(["car", "home", "education", "business", "other"], n_rows, p=[0.3, 0.25, 0.1, 0.15, 0.2])
    log_odds = (
        1.4
        + 0.3 * np.minimum(years_employed, 5)
        - 1.9 * (debt_ratio > 0.4)
        - 0.9 * np.minimum(late_payments, 3)
        + 1.0 * np.log(income / 35_000)
        - 2.0 * ((account == "none") & (amount > 4000))
        - 0.7 * (purpose == "business")
    )
    return pd.DataFrame(
        {
            "loan_id": [f"L{number:05}" for number in range(1, n_rows + 1)],
            "applied": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 730, n_rows), "D"),
            "age": age,
            "income": np.where(random.random(n_rows) < 0.04, np.nan, income),
            "years_employed": years_employed,
            "amount": amount,
            "debt_ratio": debt_ratio,
            "late_payments": late_payments,
            "account": account,
            "purpose": purpose,
            "repaid": np.where(random.logistic(size=n_rows) < log_odds, "yes", "no"),
        }
    )
