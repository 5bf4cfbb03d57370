import json
import platform
import subprocess
import sys

import pytest

# In a process of its own, whose heap has no holes from other tests.
KEPT_MEGABYTES = """
import torch
from s2s.s2s_models.processor import reused_memory

def resident():
    return int(open("/proc/self/status").read().partition("VmRSS:")[2].split()[0]) // 1024

def kept(megabytes):
    before = resident()
    torch.ones(megabytes * 2**18)
    return resident() - before

kept(1)
start = resident()
with reused_memory():
    inside = [kept(200), kept(64)]
print([*inside, resident() - start])
"""
NAME, VERSION = platform.libc_ver()


@pytest.mark.skipif(NAME != "glibc" or VERSION < "2.35", reason="needs glibc 2.35 or later")
def test_only_tensors_of_a_middling_size_are_kept_and_only_for_the_while():
    done = subprocess.run([sys.executable, "-c", KEPT_MEGABYTES], capture_output=True, check=True)
    assert json.loads(done.stdout) == pytest.approx([0, 64, 0], abs=8)
