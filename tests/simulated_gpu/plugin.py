"""`pytest -p tests.simulated_gpu.plugin` runs each test with the simulated device."""

import pytest

from tests import simulated_gpu

_device = None if simulated_gpu.obstacle() else simulated_gpu.install()


@pytest.fixture(autouse=True)
def simulated():
    if _device is None:
        pytest.skip(simulated_gpu.obstacle())
    _device.MEMORY.capacity = float("inf")
    with _device.running():
        yield _device
