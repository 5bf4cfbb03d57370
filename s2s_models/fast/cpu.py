"""What is fastest on this CPU. docs/performance.md has the measurements behind each choice."""

from collections.abc import Mapping

from s2s.s2s_models.fast.torch_private import CPU


def _is_amd(cpu: Mapping[str, object]) -> bool:
    return "AMD" in str(cpu.get("cpu_name"))


MKL_IS_SLOW = _is_amd(CPU)
"""torch leaves matmul, exp and tanh to MKL, which keeps its best kernels for Intel's CPUs."""

MKL_IS_HALF_SPEED = MKL_IS_SLOW and bool(CPU.get("avx512_f"))
"""There MKL also leaves AVX-512 unused, so oneDNN wins even with a weight that it reads once."""


def gains_from_bf16(cpu: Mapping[str, object] = CPU) -> bool:
    # Intel's AVX-512 BF16 multiplies at half the speed of its fp32, and AMD's at twice.
    return bool(cpu.get("amx_bf16") or (_is_amd(cpu) and cpu.get("avx512_bf16")))
