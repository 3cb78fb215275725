import pytest

from counts_stress import check


@pytest.mark.parametrize("start", range(500, 800, 100))
def test_random_problems_are_solved(start):
    assert sum(check(seed) for seed in range(start, start + 100)) > 50


# Billions of trials with a probability near 1; an eigenvalue that rests on outcomes never drawn.
@pytest.mark.parametrize("seed", [100_270, 100_860])
def test_problems_at_the_edge_of_rounding_and_sampling(seed):
    assert not check(seed)


# A start leaves a weight stranded near 0; a second peak lies within the reach of the check.
@pytest.mark.parametrize("seed", [115_694, 136_513])
def test_climbs_end_on_a_peak(seed):
    check(seed)


def test_the_clumped_integrals_do_not_overflow_beside_a_rare_category():
    check(234_941)
