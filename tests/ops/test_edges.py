"""The fused edge convolution, and the shape features, against plain references."""

import pytest
import torch

from pcpipe.networks.scenenet import HEIGHT_UNIT, local_shape
from pcpipe.ops.fused import edges
from pcpipe.ops.neighbours import padded_knn


@pytest.mark.parametrize(("size", "k", "channels"), [(1, 4, 3), (40, 8, 32), (70, 5, 24)])
def test_the_kernels_match_their_references(size, k, channels):
    torch.manual_seed(size)
    points = 20 * torch.randn(2, size, 3)
    rows = padded_knn(points, points, k)
    around = edges.neighbourhoods(points, rows)
    torch.testing.assert_close(around, edges.neighbourhoods_reference(points, rows))

    inputs = torch.randn(2, size, channels).requires_grad_(), torch.randn(3, channels)
    inputs[1].requires_grad_()
    some, weights = (rows[:, ::2], around.offsets[:, ::2]), torch.randn(channels)
    fused, plain = (each(*inputs, *some) for each in (edges.edge_max, edges.edge_max_reference))
    torch.testing.assert_close(fused, plain)
    gradients = [torch.autograd.grad((each * weights).sum(), inputs) for each in (fused, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
    with torch.no_grad():
        assert torch.equal(edges.edge_max(*inputs, *some), fused)


def test_shape_features_give_a_surfaces_tilt_and_thickness_as_eigenvectors_do():
    torch.manual_seed(0)
    turns = torch.linalg.qr(torch.randn(8, 3, 3)).Q
    points = torch.randn(8, 64, 3) * torch.tensor([1, 0.7, 0.05]) @ turns
    shape = local_shape(edges.neighbourhoods(points, padded_knn(points, points, 64)).moments)[:, 0]
    variances, axes = torch.linalg.eigh(torch.stack([x.T.cov(correction=0) for x in points]))
    torch.testing.assert_close(shape[:, 4] / 2, axes[:, 2, 0] ** 2, atol=0.02, rtol=0)
    thickness = shape[:, 7].expm1() * HEIGHT_UNIT / 4
    torch.testing.assert_close(thickness, variances[:, 0].sqrt(), atol=0, rtol=0.2)
