"""A study's time of follow-up, which ends with the event. It is neither a fair input nor a date."""

from glasswood.data.inference import name_words

_EVENT_WORDS = {
    *("alive", "cens", "censor", "censored", "d", "dead", "death", "delta", "died", "event", "failed", "failure"),
    *("fstat", "fustat", "mortality", "recurrence", "relapse", "status", "survived"),
}
_SPAN_ENDINGS = ("time", "days", "weeks", "months", "years", "duration")
_OPENINGS = ("follow", "futime", "lenfol", "survtime")


def is_named_as_follow_up(name: str, target: str) -> bool:
    words = name_words(name)
    is_span = any(word.endswith(_SPAN_ENDINGS) for word in words) or words[0] in ("t", "fu", "os", "survival")
    is_event = not _EVENT_WORDS.isdisjoint(name_words(target))
    return "".join(words).startswith(_OPENINGS) or (is_span and is_event)
