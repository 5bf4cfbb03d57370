import gc
import warnings
from contextlib import contextmanager

import pytest
import torch


@pytest.fixture(autouse=True)
def gpu(request):
    """The simulated device's module, or None on a real one."""
    if "simulated" in request.fixturenames:
        return request.getfixturevalue("simulated")
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU, or `make test-simulated-gpu`")
    torch.backends.cudnn.allow_tf32 = False
    return None


@pytest.fixture
def simulation(gpu):
    return gpu or pytest.skip("only the simulated GPU can do this")


@pytest.fixture
def waits(gpu):
    """A block whose list holds, at its end, a line for each wait of the host for the device."""

    @contextmanager
    def simulated():
        gpu.WAITS.clear()
        yield (found := [])
        found += gpu.WAITS.elements()

    @contextmanager
    def real():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                yield (found := [])
            finally:
                torch.cuda.set_sync_debug_mode("default")
        found += [f"{x.filename}:{x.lineno}" for x in caught if "called a sync" in str(x.message)]

    return simulated if gpu else real


@pytest.fixture
def squeezed(simulation):
    """Calls `work` twice: freely, and then with a share of the memory that it took."""

    def twice(work, share):
        memory = simulation.MEMORY
        gc.collect()
        memory.peak = before = memory.held
        free = work()
        gc.collect()
        memory.capacity = before + share * (memory.peak - before)
        return free, work()

    return twice
