import pytest
import torch

from pcpipe.layers import Layer, MaxPooledLayer
from pcpipe.ops.fused.dense import dense, dense_reference
from pcpipe.ops.fused.pooling import linear_max, linear_max_reference


@pytest.mark.parametrize("shape", [(1, 1, 5), (7, 300, 8), (2, 2500, 16)])
def test_fused_pooling_equals_reference(shape):
    torch.manual_seed(0)
    inputs = torch.randn(shape, requires_grad=True), torch.randn(33, shape[2], requires_grad=True)
    outputs = linear_max(*inputs), linear_max_reference(*inputs)
    upstream = torch.randn_like(outputs[0])
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(o, inputs, upstream) for o in outputs))


def test_fused_pooling_in_bfloat16_keeps_negative_peaks():
    features = torch.tensor([[[1.0], [2.0], [4.0]]], dtype=torch.bfloat16)
    assert linear_max(features, torch.tensor([[1.0], [-1.0]])).tolist() == [[4, -1]]


@pytest.mark.parametrize("relu", [False, True])
@torch.no_grad()
def test_fused_dense_equals_reference_on_strided_inputs(relu):
    torch.manual_seed(0)
    arguments = torch.randn(3, 40, 9)[:, 5:, :6], torch.randn(11, 20)[:, 3:9], torch.randn(11), relu
    torch.testing.assert_close(dense(*arguments), dense_reference(*arguments))


def test_pooled_layer_equals_batch_norm_then_max():
    torch.manual_seed(0)
    fused, plain = MaxPooledLayer(6, 10), Layer(6, 10)
    torch.nn.init.normal_(fused.norm.weight)  # Negative gains turn maxima into minima.
    plain.load_state_dict(fused.state_dict())
    inputs = (torch.randn(4, 50, 6) + 2).requires_grad_()
    for is_training in (True, False):
        ours, expected = fused.train(is_training)(inputs), plain.train(is_training)(inputs).amax(1)
        torch.testing.assert_close(ours, expected)
        torch.testing.assert_close(
            torch.autograd.grad(ours.sum(), [inputs, *fused.parameters()]),
            torch.autograd.grad(expected.sum(), [inputs, *plain.parameters()]),
            rtol=1e-4,
            atol=1e-4,
        )
    torch.testing.assert_close(fused.norm.running_var, plain.norm.running_var)
