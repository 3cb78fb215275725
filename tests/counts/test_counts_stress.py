import pytest

from counts_stress import check


@pytest.mark.parametrize("start", range(500, 800, 100))
def test_random_problems_are_solved(start):
    assert sum(check(seed) for seed in range(start, start + 100)) > 50
