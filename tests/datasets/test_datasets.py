import numpy as np
import pytest

import mixinfer as mi


@pytest.mark.parametrize(
    ("name", "clusters", "first", "total"),
    [
        ("saxony", 6115, 38_100, 73_380),
        ("rat_litters", 58, 267, 607),
        ("betablocker", 44, 1811, 20_290),
        ("alleles", 6, 28, 2134),
    ],
)
def test_published_counts_have_their_margins(name, clusters, first, total):
    counts = mi.datasets.COUNTS[name]()
    totals = counts.column_totals
    assert (counts.n_clusters, totals[0], totals.sum()) == (clusters, first, total)


@pytest.mark.parametrize(
    ("name", "n", "total"),
    [("aircondit", 24, 1539), ("leukaemia", 23, 678), ("machinists", 414, 200)],
)
def test_published_samples_have_their_sums(name, n, total):
    sample = mi.datasets.SAMPLES[name]()
    assert (sample.counts.sum(), sample.counts @ sample.values) == (n, total)


@pytest.mark.parametrize("name", ["survey", "microbiome", "lifetimes"])
def test_simulated_examples_follow_their_seed(name):
    example = getattr(mi.datasets, name)
    assert np.array_equal(example().values, example(seed=0).values)
    assert not np.array_equal(example().values, example(seed=1).values)


def test_the_survey_has_three_components():
    assert mi.select(None, mi.datasets.survey()).best.model.n_components == 3
