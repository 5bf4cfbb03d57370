"""A simulated CUDA device. Its tensors say `cuda:0`, to C++ too, and hold their data on the CPU.

So the real autocast rules and every `is_cuda` branch apply. It refuses what a GPU would, and counts
kernels, waits and memory. It shows nothing of speed, real kernels, CUDA graphs or NCCL.
"""

import ctypes
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory


def obstacle():
    """Why this machine cannot simulate one, if it cannot."""
    if sys.platform != "linux" or not shutil.which("g++"):
        return "the simulated GPU needs Linux and g++"
    if (_torch_folder() / "lib/libtorch_cuda.so").exists():
        return "the simulated GPU needs torch's CPU build"
    return ""


def install():
    """For the rest of the process. Returns the module `device`; work inside its `running()`."""
    assert "torch" not in sys.modules, "the shim must load before torch"
    torch = _torch_folder()
    with TemporaryDirectory() as folder:
        command = ["g++", "-std=c++20", "-shared", "-fPIC", Path(__file__).with_name("shim.cpp")]
        command += [f"-I{torch}/include", f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib"]
        subprocess.run([*command, "-lc10", "-ltorch_cpu", "-o", f"{folder}/shim.so"], check=True)
        ctypes.CDLL(f"{folder}/shim.so")
    from tests.simulated_gpu import device, library

    library.replace_cuda()
    return device


def _torch_folder():
    return Path(find_spec("torch").origin).parent
