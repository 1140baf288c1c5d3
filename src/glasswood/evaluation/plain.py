"""A result's fields as JSON's own types."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import pandas as pd


def plain(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A frame becomes its rows, a series a mapping, and NaN null."""

    def converted(value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            return value.reset_index().to_dict("records")
        return value.to_dict() if isinstance(value, pd.Series) else np.generic.item(value)

    return msgspec.json.decode(msgspec.json.encode(fields, enc_hook=converted))
