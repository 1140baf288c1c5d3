"""A result's fields as JSON's own types."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import pandas as pd


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """With its index as columns, unless that has no name."""
    return table.reset_index(drop=not any(table.index.names), allow_duplicates=True)


def picked(result: object, *names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


def without(result: object, *names: str) -> dict[str, Any]:
    return {name: value for name, value in vars(result).items() if name not in names}


def plain(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A frame becomes its rows, a series a mapping, NaN null, and any other object, such as a setting, its repr."""

    def converted(value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            return flat(value).to_dict("records")
        if isinstance(value, pd.Series):
            return value.to_dict()
        return value.item() if isinstance(value, np.generic) else repr(value)

    return msgspec.json.decode(msgspec.json.encode(fields, enc_hook=converted))
