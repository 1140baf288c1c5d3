"""Settings and stated codes, as a record quotes them."""

from collections.abc import Mapping

from glasswood.models.phrases import exact


def as_keywords(settings: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={text}" for name, text in settings.items())


def stated_text(as_number: Mapping[str, float | None]) -> str:
    return as_keywords({word: "blank" if number is None else exact(number) for word, number in as_number.items()})
