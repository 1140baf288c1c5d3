import pytest
import sklearn.ensemble  # noqa: F401  (loads the OpenMP library, so that the limit below finds it)
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On tables this small, threads spend their time waiting for each other."""
    with threadpool_limits(1):
        yield
