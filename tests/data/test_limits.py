"""Input past a limit is refused before it takes the memory, and long input takes no more than its share of time."""

import subprocess
import sys
import zipfile

import openpyxl
import pytest

import glasswood as gw
from glasswood.data.derived import LONGEST_SCORED_TEXT, sentiments
from glasswood.data.files.limits import MOST_COLUMNS

UNDER_A_CAP = """
import os, resource, sys
import glasswood as gw
from glasswood.data.files.chunks import Chunks

gw.read("small.csv"), gw.load
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (1 << 30)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for name in sys.argv[1:]:
    for read in [gw.load] if name.endswith(".gw") else [gw.read, lambda name: list(Chunks(name, kinds={}))]:
        try:
            read(name)
            print(name, "was read")
        except gw.GlasswoodError as error:
            print(name, error)
"""


def workbook(path, *cells):
    book = openpyxl.Workbook()
    for cell in cells:
        book.active[cell] = "x"
    book.save(path)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_refusals_need_little_memory(tmp_path):
    texts = {
        "wide.csv": "a," * MOST_COLUMNS + "a\n1\n",
        "ragged.csv": "a,b\n" + "1,2\n" * 9000 + "1," * 90_000 + "\n",
        "ragged_late.csv": "a,b\n" + "1,2\n" * 90_000 + "1," * 90_000 + "\n",
        "sparse.arff": "@attribute a numeric\n" * 30_000 + "@data\n" + "{0 1}\n" * 30_000,
    }
    for name, text in (texts | {"small.csv": "a,b\n1,2\n"}).items():
        (tmp_path / name).write_text(text)
    workbook(tmp_path / "stray.xlsx", "A1", "XFD1048576")
    workbook(tmp_path / "far.xlsx", "XFD1048576")
    with zipfile.ZipFile(tmp_path / "huge.gw", "w") as archive:
        archive.writestr("model.json", "{}")
        archive.getinfo("model.json").file_size = 5 << 30
    names = [*texts, "stray.xlsx", "far.xlsx", "huge.gw"]
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *names], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stdout.splitlines() if "limit" not in line] == []
    assert {line.split()[0] for line in done.stdout.splitlines()} == set(names)


@pytest.mark.parametrize("unit", [" ", "\\'"])
def test_a_long_arff_value_is_read_whole(unit, tmp_path):
    text = f"x{unit * 200_000}x"
    (tmp_path / "long.arff").write_text(f"@attribute a string\n@attribute b string\n@data\n'q',{text} % note\n")
    assert gw.read(tmp_path / "long.arff")["b"].tolist() == [text]


def test_a_text_too_long_for_sentiment_is_refused():
    pytest.importorskip("vaderSentiment")
    with pytest.raises(gw.GlasswoodError, match="limit for a sentiment score"):
        sentiments(["good", "a " * LONGEST_SCORED_TEXT])
