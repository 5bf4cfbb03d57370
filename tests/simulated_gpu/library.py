"""`torch.cuda` and cuDNN, as the simulated device offers them."""

import torch
from torch.utils._pytree import tree_leaves, tree_map

from tests.simulated_gpu.device import GENERATOR, KERNELS, MEMORY, OnGpu


class _Across(torch.autograd.Function):
    """To the CPU or back, uncounted."""

    @staticmethod
    def forward(context, tensor):
        return tensor.inner.clone() if isinstance(tensor, OnGpu) else OnGpu(tensor.clone())

    @staticmethod
    def backward(context, gradient):
        return _Across.forward(context, gradient)


def _like_cudnn(real):
    """cuDNN's rules, with the CPU's kernel behind them. Each pass counts as one kernel."""

    def call(*arguments, **named):
        tensors = [x for x in tree_leaves(arguments) if isinstance(x, torch.Tensor)]
        if not isinstance(tensors[0], OnGpu):
            return real(*arguments, **named)
        is_packed = isinstance(arguments[1], torch.Tensor) and arguments[1].dtype == torch.int64
        assert not (is_packed and isinstance(tensors.pop(1), OnGpu)), "batch_sizes on the device"
        assert all(isinstance(x, OnGpu) for x in tensors), "cuDNN: a tensor is on the CPU"
        assert all(x.dtype == tensors[0].dtype for x in tensors), "cuDNN: the types differ"
        assert all(x.is_contiguous() for x in tree_leaves(arguments[1 + is_packed])), "cuDNN: hx"
        assert not torch.is_autocast_enabled("cuda"), "cuDNN's RNN under autocast"
        is_training = named["train"] if "train" in named else arguments[6 + is_packed]

        def backward(gradient):
            assert is_training, "cudnn RNN backward can only be called in training mode"
            KERNELS["cudnn_rnn_backward"] += 1

        KERNELS["cudnn_rnn"] += 1
        on_cpu = tree_map(lambda x: _Across.apply(x) if isinstance(x, OnGpu) else x, arguments)
        found = tuple(map(_Across.apply, real(*on_cpu, **named)))
        if found[0].requires_grad:
            found[0].register_hook(backward)
        return found

    return call


def replace_cuda():
    answers = {
        "_lazy_init": None,
        "empty_cache": None,
        "synchronize": None,
        "is_available": True,
        "is_initialized": True,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": "simulated GPU",
        "mem_get_info": (2**33, 2**33),
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *arguments, answer=answer, **named: answer)
    torch.cuda.memory_allocated = lambda: MEMORY.held
    torch.cuda.get_rng_state, torch.cuda.set_rng_state = GENERATOR.get_state, GENERATOR.set_state
    torch.cuda.manual_seed_all = GENERATOR.manual_seed
    torch.Tensor.pin_memory = torch.Tensor.clone
    for name in ("lstm", "gru"):
        function = _like_cudnn(getattr(torch, name))
        setattr(torch, name, function)
        setattr(torch._VF, name, function)
    torch.nn.RNNBase.flatten_parameters = lambda self: None
    # `Module.to` then keeps each parameter's identity, as it does on CUDA.
    torch.__future__.set_swap_module_params_on_conversion(True)
    torch._C._set_only_lift_cpu_tensors(True)
