from contextlib import ExitStack
from functools import cache

import pytest

from exports.systems import SYSTEMS


@pytest.fixture(scope="session")
def started():
    """Each system starts when it is first needed, and stops after the last test."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(SYSTEMS[name]()))


@pytest.fixture
def run(request, started):
    """Runs a model's export on a frame of cases, and gives its answers as a frame."""
    return started(request.param)
