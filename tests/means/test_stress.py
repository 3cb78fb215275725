from collections import Counter

import pytest

from means_stress import check


@pytest.mark.parametrize("start", range(200, 500, 100))
def test_random_problems_are_solved_or_refused(start):
    outcomes = Counter(check(seed) for seed in range(start, start + 100))
    assert outcomes["none"] + outcomes["interval"] < 20


@pytest.mark.parametrize("seed", [467, 1534, 2238, 5523])
def test_problems_whose_first_grid_misleads(seed):
    assert check(seed) != "none"


def test_a_censored_problem_with_hundreds_of_atoms():
    assert check(24522) == "sensitivity"


@pytest.mark.parametrize("seed", [903538, 910220])
def test_an_error_bound_holds_beside_a_row_that_dwarfs_the_rest(seed):
    assert check(seed) == "expansion"


def test_the_profile_converges_far_below_the_top_of_its_support():
    assert check(925386) != "none"
