"""Draws the seven figures of Marriott, "Extending local mixture models" (2007), and K(C).

The data are simulated from the paper's example: 50 exponential lifetimes with mean 2 or 20.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import mixinfer as mi
from mixinfer.plots.style import BLUE, GREY, ORANGE, panels

FAMILY = mi.Exponential()
DATA = mi.datasets.lifetimes()
MU = DATA.values.mean()
NARROW, WIDE = (MU - 0.1, MU + 0.1), (MU - 5, MU + 5)


def fibres():
    """Each fibre is a plane of (α, β) across the curve of unmixed densities."""
    ax = panels(1, 1, size=(8, 4.2))[0, 0]

    def place(mu, alpha=0.0, beta=0.0):
        return mu + 14 * beta + 0.5 * alpha, np.sin(mu / 2.5) + 3 * alpha

    # In units of the mean the hard boundary is the same on every fibre.
    alpha, beta = np.meshgrid(np.linspace(-0.05, 0.85, 150), np.linspace(-0.02, 0.32, 150))
    models = [mi.LocalMixture(FAMILY, 1, pair) for pair in zip(alpha.flat, beta.flat, strict=True)]
    hard = np.reshape([model.inside_hard_boundary() for model in models], alpha.shape)
    soft = np.reshape([model.inside_soft_boundary((0.1, 2.5)) for model in models], alpha.shape)
    means = np.array([1, 6, 11])
    for mu in means:
        ax.contourf(*place(mu, alpha, beta), hard, [0.5, 1], colors=BLUE, alpha=0.25)
        ax.contourf(*place(mu, alpha, beta), soft, [0.5, 1], colors=ORANGE, alpha=0.6)
    ax.plot(*place(np.linspace(-0.5, 15.5)), color=GREY, label="the family f(x | μ)")
    ax.plot(*place(means), "o", color=GREY)
    ax.fill([], [], color=BLUE, alpha=0.25, label="inside the hard boundary")
    ax.fill([], [], color=ORANGE, alpha=0.6, label="inside the soft boundary")
    ax.figure.legend(frameon=False, ncols=3, loc="outside lower center")
    ax.set_axis_off()
    return ax, "Fibres of local mixtures along the family (a sketch)"


def data_and_posterior():
    left, right = panels(1, 2, size=(10, 4))[0]
    answer = mi.infer_mean(DATA, FAMILY)
    answer.plot("fit", ax=left)
    answer.plot("posterior", ax=right)
    return left, "The data, the unmixed fit and its posterior, beside the mixed ones"


def cubic():
    series = mi.LocalMixture(FAMILY, MU, [0, 0]).approximation(DATA.values, WIDE)
    return series.plot(), "The cubic at the least, median and largest observation"


def spectra(support, name):
    grid = panels(2, 2, size=(9, 7))
    for (left, right), kernel in zip(grid, ("data", "integral"), strict=True):
        basis = paper_expansion(support, kernel=kernel)
        basis.plot("spectrum", ax=left).set_title(f"{kernel} kernel")
        basis.plot("eigenfunctions", ax=right)
    return grid, f"Spectra and eigenfunctions on {name}"


def paper_expansion(support, **options):
    return mi.expand(FAMILY, MU, support=support, x=DATA, terms=4, orthogonal=False, **options)


def four_eigenfunctions():
    series = paper_expansion(WIDE).approximation(DATA.values)
    return series.plot(), "Four eigenfunctions at the least, median and largest observation"


def hull():
    basis = mi.expand(FAMILY, MU, support=WIDE, x=DATA, terms=4)
    return basis.plot("hull"), "The extreme points of the soft boundary on μ ± 5"


def growing_support():
    supports = [(MU / ratio, MU * ratio) for ratio in 1 + np.geomspace(0.01, 1e5, 29)]
    terms = mi.effective_terms(FAMILY, MU, supports=supports, x=DATA)
    return terms.plot(), "K(C) as C = (μ / r, μ r) grows"


FIGURES = {
    "1-fibres": fibres,
    "2-data": data_and_posterior,
    "3-cubic": cubic,
    "4-narrow-spectra": lambda: spectra(NARROW, "μ ± 0.1"),
    "5-wide-spectra": lambda: spectra(WIDE, "μ ± 5"),
    "6-four-eigenfunctions": four_eigenfunctions,
    "7-hull": hull,
    "8-terms": growing_support,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the pictures")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, draw in FIGURES.items():
        axes, title = draw()
        figure = np.ravel(axes)[0].figure
        figure.suptitle(title)
        figure.savefig(folder / f"{name}.png", dpi=110)
        plt.close(figure)
        print(folder / f"{name}.png")
