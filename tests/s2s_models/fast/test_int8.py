import pytest
import torch

from s2s.s2s_models.fast import linear
from s2s.s2s_models.fast.int8 import Int8Matrix
from s2s.s2s_models.settings import START
from tests.s2s_models.small import VARIANTS, batch_of, lively_model

pytestmark = pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="is used on x86 only")


@pytest.mark.parametrize("has_bias", [True, False])
def test_it_is_the_product_of_the_rounded_rows(has_bias):
    torch.manual_seed(0)
    weight, bias = torch.randn(37, 130), torch.randn(37) if has_bias else None
    inputs = torch.randn(9, 130) * torch.logspace(-4, 4, 9).unsqueeze(1)
    weight[0], inputs[0], weight[1], inputs[1] = 1, 1, 0, 0  # the largest sums, and no scale

    def rounded(rows, most):
        step = rows.abs().amax(1, keepdim=True) / most
        return ((rows / step).round() * step).nan_to_num().double()

    expected = rounded(inputs, 127) @ rounded(weight, 63).T + (bias if has_bias else 0)
    found = Int8Matrix(weight, bias)(inputs)
    torch.testing.assert_close(found.double(), expected, rtol=1e-4, atol=1e-5)
    assert torch.equal(Int8Matrix(weight, bias)(inputs[3:4]), found[3:4])


@pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)
def test_every_networks_first_step_is_near_the_exact_one(settings, monkeypatch):
    monkeypatch.setattr(linear, "SMALLEST", 0)
    model, batch = lively_model(settings), batch_of([[5, 6, 7], [8, 4]])

    @torch.inference_mode()
    def probabilities():
        return model.step(torch.full((2,), START), model.encode(batch)).log_probs.exp()

    exact = probabilities()
    with linear.rounded_weights():
        assert 0 < (probabilities() - exact).abs().max() < 0.05
