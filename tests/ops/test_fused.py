import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ops.clouds import clouds
from pcpipe.layers import ConditionedLinear, GroupedLayer, Layer, MaxPooledLayer
from pcpipe.ops.fused import grouping
from pcpipe.ops.interpolation import blended, blended_reference, interpolate, inverse_distances
from pcpipe.ops.neighbours import ball_query, ball_query_reference, gather, padded_knn


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def along_x(*xs):
    return torch.tensor(xs)[None, :, None] * torch.tensor([1.0, 0, 0])


def queries_near(points, count):
    torch.manual_seed(0)
    shifts = torch.randn(len(points), count, 3).relu()
    return points[:, torch.arange(count) % points.shape[1]] + shifts


def assert_same_with_gradients(ours, plain, inputs, plain_inputs=None):
    close = {"rtol": 1e-4, "atol": 1e-4}
    torch.testing.assert_close(ours, plain, **close)
    upstream = torch.randn_like(ours)
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs, upstream, retain_graph=True),
        torch.autograd.grad(plain, plain_inputs or inputs, upstream),
        **close,
    )


@pytest.mark.parametrize("query", [ball_query, ball_query_reference])
def test_hand_worked_balls_that_are_full_short_and_empty(query):
    cloud = along_x(1.5, torch.nan, 0.5, 9, 1, 1.1, 8.5, 10)
    balls = query(along_x(1, 9, 20), cloud, 1.0, 3)
    assert balls.tolist() == [[[0, 2, 4], [3, 6, 3], [7, 7, 7]]]


@given(clouds(), st.sampled_from([1, 16, 80]), st.sampled_from([0.01, 1, 2, 1e7]), st.booleans())
def test_ball_query_equals_reference(batch, k, radius, is_sorted):
    points = torch.from_numpy(batch)
    queries = queries_near(points, 40 if is_sorted else 3)
    found, expected = (f(queries, points, radius, k) for f in (ball_query, ball_query_reference))
    ours, plain = ((gather(points, r) - queries[:, :, None]).norm(dim=3) for r in (found, expected))
    # An empty ball may take any of several equally near points.
    torch.testing.assert_close(ours, plain, rtol=1e-5, atol=0)
    assert torch.equal(found[plain < 0.999 * radius], expected[plain < 0.999 * radius])


def test_padded_neighbours_start_over():
    assert padded_knn(along_x(2), along_x(0, 3), 5).tolist() == [[[1, 0, 1, 0, 1]]]


def test_hand_worked_interpolation():
    values = torch.tensor([[[7.0], [14.0], [28.0], [99.0]]])
    found = interpolate(along_x(0, 2), along_x(1, 2, 4, 9), values)
    assert found.flatten().tolist() == pytest.approx([12, 14], abs=1e-3)


@given(clouds(), st.sampled_from([1, 7, 40]))
def test_interpolation_equals_reference(batch, channels):
    points = torch.from_numpy(batch)
    blend = inverse_distances(queries_near(points, 30), points)
    values = torch.randn(*points.shape[:2], channels, requires_grad=True)
    inputs = values, blend.weights.requires_grad_()
    assert_same_with_gradients(blended(values, blend), blended_reference(values, blend), inputs)


def test_interpolation_at_repeated_points_has_finite_gradients():
    points = along_x(0, 0, 0, 1).requires_grad_()
    interpolate(points, points, torch.randn(1, 4, 2)).sum().backward()
    assert points.grad.isfinite().all()


@given(st.integers(1, 30), st.integers(1, 9), st.sampled_from([1, 5, 16, 70]))
def test_grouped_differences_equal_references(size, k, channels):
    torch.manual_seed(0)
    inputs = [torch.randn(2, n, channels, requires_grad=True) for n in (size, 6)]
    arguments = *inputs, torch.randint(size, (2, 6, k))
    assert_same_with_gradients(
        torch.stack(grouping.difference_moments(*arguments)),
        torch.stack(grouping.difference_moments_reference(*arguments)),
        inputs,
    )
    assert_same_with_gradients(
        grouping.rectified_differences(*arguments, torch.float32),
        grouping.rectified_differences_reference(*arguments, torch.float32),
        inputs,
    )


def test_differences_are_rounded_to_bfloat16_after_subtracting():
    inputs = [(1000 + torch.randint(99, (2, n, 20)) / 8).requires_grad_() for n in (9, 4)]
    arguments = *inputs, torch.randint(9, (2, 4, 3)), torch.bfloat16
    assert_same_with_gradients(
        grouping.rectified_differences(*arguments),
        grouping.rectified_differences_reference(*arguments),
        inputs,
    )


@pytest.mark.parametrize("channels", [0, 5])
def test_grouped_layer_equals_a_layer_on_every_pair(channels):
    fused, plain = GroupedLayer(channels, 12), Layer(3 + channels, 12)
    torch.nn.init.normal_(fused.norm.bias)
    plain.load_state_dict(fused.state_dict())
    points, centres = (torch.randn(2, n, 3, requires_grad=True) for n in (30, 7))
    features, rows = torch.randn(2, 30, channels), torch.randint(30, (2, 7, 4))
    for is_training in (True, False):
        pairs = torch.cat([gather(points, rows) - centres[:, :, None], gather(features, rows)], 3)
        assert_same_with_gradients(
            fused.train(is_training)(points, features, centres, rows),
            plain.train(is_training)(pairs),
            [points, centres, *fused.parameters()],
            [points, centres, *plain.parameters()],
        )


def test_pooled_layer_with_a_bias_and_no_relu():
    layer, norm = MaxPooledLayer(4, 6, relu=False, bias=True), torch.nn.BatchNorm1d(6)
    inputs = torch.randn(9, 2, 4)
    for is_training in (True, False):
        expected = norm.train(is_training)(layer.linear(inputs).mT).amax(dim=2)
        torch.testing.assert_close(layer.train(is_training)(inputs), expected)


def test_conditioned_layer_equals_concatenation():
    layer, points, code = ConditionedLinear(3, 5, 4), torch.randn(2, 6, 3), torch.randn(2, 5)
    joined = torch.cat([points, code[:, None].expand(-1, 6, -1)], dim=2)
    torch.testing.assert_close(layer(points, code), joined @ layer.weight.T + layer.bias)
