"""SPSS and Stata files, with their value labels applied."""

from collections import Counter
from typing import Any

import pandas as pd
import pyreadstat

from glasswood.data.files.grid import written
from glasswood.data.files.reading import TEXT_KINDS, Reading, kind_option, listing


def load(reading: Reading) -> pd.DataFrame:
    is_stata = reading.path.suffix.lower() == ".dta"
    with reading.parsing("a Stata file" if is_stata else "an SPSS file"):
        parse = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
        frame, meta = parse(str(reading.path), encoding=reading.encoding)
    # Stata's integers come as Python objects when some are missing.
    frame = frame.infer_objects()
    for name, labels in meta.variable_value_labels.items():
        if reading.kinds.get(name) not in ("number", "date"):
            frame[name] = _labelled(name, frame[name], labels, meta.variable_measure.get(name), reading)
    return frame


def _labelled(name: str, codes: pd.Series, labels: dict[Any, str], measure: str | None, reading: Reading) -> pd.Series:
    seen = sorted(set(codes.dropna()) - {""})
    explained = [code for code in seen if code in labels]
    are_levels = len(explained) == len(seen) or (measure == "nominal" and 2 * len(explained) > len(seen))
    if pd.api.types.is_numeric_dtype(codes) and not are_levels and reading.kinds.get(name) not in TEXT_KINDS:
        if explained:
            reading.note(
                f"only some values have labels ({listing(f'{written(code)} = {labels[code]}' for code in explained)}), "
                f"so all were kept as numbers; to use the labels, use {kind_option('category')}.",
                name,
            )
        return codes
    texts = {code: labels.get(code, "").strip() or written(code) for code in {*labels, *seen}}
    uses = Counter(texts.values())
    levels = [texts[code] if uses[texts[code]] == 1 else f"{texts[code]} ({written(code)})" for code in seen]
    return pd.Series(pd.Categorical.from_codes(pd.Index(seen).get_indexer(codes), levels, ordered=measure == "ordinal"))
