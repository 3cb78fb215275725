import pytest

from means_stress import check


@pytest.mark.parametrize("start", range(0, 600, 100))
def test_random_problems_are_solved_or_refused(start):
    assert sum(check(seed) for seed in range(start, start + 100)) > 85
