"""A damaged model file is refused, or else the model can be used in every way."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path
from random import Random

import pandas as pd
import pytest

import glasswood as gw
from damage import damage, members_of, places
from synthetic import mixed_table

SAMPLES = sorted((Path(__file__).parent / "samples").glob("*/*.gw"))
USES = [
    lambda model, cases: model.predict(cases),
    lambda model, _: (model.to_dict(), str(model.record)),
    lambda model, cases: (model.card(), model.points(cases)),
    lambda model, cases: str(gw.explain(model, cases[:1])),
    lambda model, _: gw.export(model, "sql"),
    lambda model, _: compile(gw.export(model, "python"), "exported", "exec"),
    lambda model, cases: str(gw.evaluate(model, cases)),
]


def fields():
    found = {}
    for sample in SAMPLES:
        members = members_of(sample)
        cases = pd.DataFrame(json.loads(sample.with_suffix(".json").read_text())["cases"])
        for field, own in places(members).items():
            found.setdefault(field, []).append((sample, members, cases, own))
    return found


@pytest.mark.kernels
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_change_to_any_field_is_refused_or_harmless(tmp_path):
    random, loaded = Random(0), []
    for holders in fields().values():
        sample, members, cases, own = random.choice(holders)
        print(sample, damage(members, random.choice(own), random, tmp_path / "model.gw"))
        with suppress(gw.GlasswoodError):
            loaded.append(gw.load(tmp_path / "model.gw"))
            for use in USES:
                with suppress(gw.GlasswoodError):
                    use(loaded[-1], cases)
    assert 50 < len(loaded) < len(fields()) - 50


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("v2/points", b'"total":600.0', b'"total":1e19'),
        ("v2/derived", b'"log","argument":10.0', b'"log","argument":-1.0'),
        ("v3/by_hand", b'"per":15000', b'"per":0'),
        ("v3/by_hand", b'"value":-7', b'"value":-6'),
        ("v3/by_hand", b'"number","codes":[-8.0,-7.0]', b'"number","codes":[-7.0,-8.0]'),
    ],
)
def test_a_number_that_no_fit_gives_is_refused(name, old, new, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.gw", "w") as archive:
        for member, content in members_of(SAMPLES[-1].parents[1] / f"{name}.gw").items():
            archive.writestr(member, content.replace(old, new))
    with pytest.raises(gw.GlasswoodError, match="damaged"):
        gw.load(tmp_path / "model.gw")


@pytest.mark.parametrize("key", ["mapper", "online_bagging"])
def test_a_member_that_no_file_can_hold_is_refused_before_the_fit(key):
    with pytest.raises(gw.GlasswoodError, match="other than"):
        gw.learner("stacking", members=[key]).fit(*mixed_table())
