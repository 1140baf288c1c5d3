import os
import shutil
from pathlib import Path

import pytest
import sklearn.ensemble  # noqa: F401  (loads the OpenMP library, so that the limit below finds it)
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public tables, which are not part of the repository."""
    folder = os.environ.get("GLASSWOOD_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set GLASSWOOD_DATA to the folder of public tables")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def strict_subprocesses(pytestconfig):
    """Commands and Dask workers fail on a deprecation too. The variable takes built-in categories only."""
    built_in = [each for each in pytestconfig.getini("filterwarnings") if "." not in each]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONWARNINGS", ",".join(built_in))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """On tables this small, threads spend their time waiting for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium to test pages")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
