"""The options of `mixinfer study` that translate into a design."""

import pytest

import mixinfer as mi
from mixinfer.cli import main


@pytest.mark.parametrize(
    ("words", "truth", "design"),
    [
        (
            "--probs 0.3 --rho 0.4 --trials 12 --null 0.4,0.5",
            mi.DirichletMultinomial([0.3, 0.7], 0.4),
            {"trials": 12, "null": mi.DirichletMultinomial([0.4, 0.6], 0.5)},
        ),
        ("--family poisson --means 1,5 --null 2", mi.Poisson().mixed([1, 5]), {"null": 2}),
    ],
)
def test_a_null_gives_power(tmp_path, words, truth, design):
    path = tmp_path / "study"
    main(["study", *words.split(), "--n", "30", "--replications", "20", "--checkpoint", str(path)])
    assert mi.load(path).power() == mi.study(truth, n=30, replications=20, **design).power()


def test_a_saved_fit_gives_the_size_of_each_cluster(tmp_path):
    counts = mi.Counts([[1, 3], [9, 1], [2, 8], [0, 0]], frequencies=[10**9, 2, 3, 4])
    mi.DirichletMultinomial.fit(counts).save(tmp_path / "fit")
    paths = ["--from", str(tmp_path / "fit"), "--save", str(tmp_path / "study")]
    main(["study", *paths, "--replications", "2"])
    assert mi.load(tmp_path / "study").setting.sizes == ((4, 10**9), (10, 5))
