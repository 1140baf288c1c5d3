"""Damaged copies of our own archives: one value of the JSON, or one array, is changed at a time."""

import io
import json
import zipfile

import numpy as np

NUMBERS = [-1, 0, 1, 2, 99, 2**31, 10**19, -0.5, 1e-320, 1e308, -1e308]
TEXTS = ["", "\0\n'\"", "amount", "colour", "number", "category", "date", "text", "word", "log", "identity", "logit"]


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def places(members):
    """By the field that they belong to: each array, and each value's way into the JSON."""
    manifest = next(name for name in members if name.endswith(".json"))
    found = {}

    def visit(value, way, field):
        if isinstance(value, str) and value in members:
            found.setdefault(field, []).append((value, None))
        elif way:
            found.setdefault(field, []).append((manifest, way))
        if isinstance(value, dict):
            for key, own in value.items():
                is_keyed = field.endswith(("columns", "profiles", "settings", "scores", "leaf_models"))
                visit(own, (*way, key), f"{value.get('type', field)}.{'*' if is_keyed else key}")
        elif isinstance(value, list):
            for key, own in enumerate(value):
                visit(own, (*way, key), f"{field}[{key if field.endswith('profiles.*') else ''}]")

    visit(json.loads(members[manifest]), (), "")
    return found | {name: [(name, None)] for name in members if "/" not in name and name != manifest}


def damage(members, place, random, path):
    """Write the copy, and say what was changed."""
    name, way = place
    if way is None:
        buffer = io.BytesIO()
        array, change = _changed_array(np.load(io.BytesIO(members[name])), random)
        np.save(buffer, array)
        content = buffer.getvalue()
    else:
        holder = whole = json.loads(members[name])
        for key in way[:-1]:
            holder = holder[key]
        holder[way[-1]] = change = _changed_value(holder[way[-1]], random)
        content = json.dumps(whole).encode()
    with zipfile.ZipFile(path, "w") as archive:
        for each, own in (members | {name: content}).items():
            archive.writestr(each, own)
    return f"{way or name} = {change!r:.80}"


def _changed_value(value, random):
    if isinstance(value, bool):
        return not value
    if isinstance(value, list):
        return random.choice([[], value[1:], value + value[-1:], value[::-1]])
    if isinstance(value, dict) and value:
        key = random.choice(list(value))
        rest = {name: own for name, own in value.items() if name != key}
        return random.choice([{}, None, rest, rest, rest | {random.choice([*TEXTS, "99", "-1"]): value[key]}])
    return random.choice([*(TEXTS if isinstance(value, str) else NUMBERS), None, 3])


def _changed_array(array, random):
    if not array.size or random.random() < 0.25:
        shapes = [array[:0], array[1:], array[..., 1:], np.concatenate([array, array]), array.ravel(), array * 0]
        array = np.ascontiguousarray(random.choice([*shapes, array.astype("i1"), array + 0.5]))
        return array, (array.shape, array.dtype)
    odd = [np.nan, np.inf, -np.inf, 1e308, -1e308, 1e-320] * (array.dtype.kind == "f")
    where, value = random.randrange(array.size), random.choice([-2, -1, 0, 1, 2, 99, 2**31 - 1, *odd])
    array.flat[where] = np.array(value).astype(array.dtype)
    return array, (where, value)


def garbled(text, pieces, random):
    """With up to three stretches dropped, doubled or replaced by one of the pieces."""
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(text) + 1)
        stop = start + random.choice([0, 0, 1, 2, 5, 30])
        middle = random.choice([text[:0], text[start:stop] * 2, *random.choices(pieces, k=4)])
        text = text[:start] + middle + text[stop:]
    return text
