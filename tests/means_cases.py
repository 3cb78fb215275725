"""One ordinary member of each family, with a quadrature rule over its values."""

import numpy as np
import pytest

import mixinfer as mi

CASES = [
    (mi.Exponential(), 3.0),
    (mi.Gamma(2.5), 3.0),
    (mi.Normal(1.5), 3.0),
    (mi.Poisson(), 3.0),
    (mi.Binomial(12), 3.0),
    (mi.NegativeBinomial(2.5), 3.0),
]
each_family = pytest.mark.parametrize(("family", "mu"), CASES, ids=[f.name for f, _ in CASES])


def quadrature(family):
    """Nodes and weights that integrate the densities near these cases to about 1e-12."""
    if family.discrete:
        nodes = np.arange(min(family.range[1], 100 if isinstance(family, mi.Poisson) else 400) + 1)
        return nodes, np.ones(nodes.size)
    if isinstance(family, mi.Normal):
        return np.arange(-30, 36, 0.2), np.full(330, 0.2)
    nodes = np.exp(np.arange(-36, 6.3, 0.05))
    return nodes, 0.05 * nodes


def mixed_sample(family, mu, n=40, seed=1):
    return family.mixed([mu / 2, 2 * mu], [2 / 3, 1 / 3]).sample(n, seed=seed)
