import pytest

from pagerush.backends.cpu import CpuBackend
from pagerush.models import load_model


@pytest.fixture
def model(tiny_checkpoint, backend):
    return load_model(str(tiny_checkpoint), backend, weights="bf16")


@pytest.fixture(scope="session")
def cpu_model(tiny_checkpoint):
    """For tests of what never reaches a back end."""
    return load_model(str(tiny_checkpoint), CpuBackend())
