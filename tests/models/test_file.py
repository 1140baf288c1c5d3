"""The model file. The samples under samples/ were written by released formats: add to them, never rewrite them."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glasswood as gw
from forms import CASES, hybrid_tree_model
from glasswood.models.file import FORMAT_VERSION
from glasswood.models.model import AnyForm
from synthetic import mixed_table

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.kernels
@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/*.gw")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_released_files_give_their_recorded_answers(path):
    recorded, model = json.loads(path.with_suffix(".json").read_text()), gw.load(path)
    cases = pd.DataFrame(recorded["cases"])
    assert_allclose(model.outputs(cases), recorded["outputs"], 1e-5)
    assert model.size_ == recorded["size"]


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("v[12]/*.gw")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_earlier_format_is_saved_whole_in_the_current_one(path, tmp_path):
    old = gw.load(path)
    new = gw.load(gw.save(old, tmp_path / "model.gw"))
    cases = pd.DataFrame(json.loads(path.with_suffix(".json").read_text())["cases"])
    assert (new.outputs(cases) == old.outputs(cases)).all()
    assert new.describe() == old.describe() and new.record == old.record and new.limits == old.limits
    assert not new.tallies


def test_every_form_has_a_sample_in_the_current_format():
    forms = [gw.load(path).form for path in SAMPLES.glob(f"v{FORMAT_VERSION}/*.gw")]
    forms += [form.inner for form in forms if hasattr(form, "inner")]
    assert set(map(type, forms)) == set(AnyForm.__args__)


def test_loading_and_predicting_import_no_scikit_learn():
    script = f"""
import json, pathlib, sys, glasswood as gw
for path in pathlib.Path({str(SAMPLES)!r}).glob("*/*.gw"):
    gw.load(path).predict(json.loads(path.with_suffix(".json").read_text())["cases"])
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    path = gw.save(hybrid_tree_model(), tmp_path / "model.gw")
    old, new = (b'"format_version":%d' % number for number in (FORMAT_VERSION, FORMAT_VERSION + 1))
    with pytest.raises(gw.GlasswoodError, match="Upgrade glasswood"):
        gw.load(rewritten(path, lambda _, content: content.replace(old, new)))


@pytest.mark.parametrize("kept", [0, 0.3, 0.95])
def test_a_cut_file_is_called_damaged(kept, tmp_path):
    path = gw.save(hybrid_tree_model(), tmp_path / "model.gw")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(gw.GlasswoodError, match="damaged"):
        gw.load(path)


@pytest.mark.kernels
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    random, n_refused = np.random.default_rng(0), 0

    def flip(_, content):
        place = random.integers(len(content))
        changed = content[:place] + bytes([random.choice([0, 7, 57, 255])]) + content[place + 1 :]
        return changed if random.random() < 0.15 else content

    for _ in range(300):
        try:
            model = gw.load(rewritten(gw.save(hybrid_tree_model(), tmp_path / "model.gw"), flip))
            assert len(model.predict(CASES)) == len(CASES) and model.describe()
        except gw.GlasswoodError:
            n_refused += 1
    assert n_refused > 100


def test_a_readable_file_holds_neither_rows_nor_unused_levels(tmp_path):
    sizes = []
    for copies in (1, 50):
        table, y = mixed_table(n_rows=200 * copies)
        table["surname"] = np.resize(["Okafor", "Lindqvist"], len(y))
        path = gw.save(gw.CARTClassifier(max_size=5).fit(table, y), tmp_path / "model.gw")
        assert b"Okafor" not in zipfile.ZipFile(path).read("model.json")
        sizes.append(path.stat().st_size)
    assert sizes[1] < 1.2 * sizes[0]


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    path = gw.save(hybrid_tree_model(), tmp_path / "model.gw")
    before = path.read_bytes()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(gw.GlasswoodError, match="No space left"):
        gw.save(gw.BaselineClassifier().fit(*mixed_table()), path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before
