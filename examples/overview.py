"""Draws the README's picture: `python examples/overview.py docs/overview.png`."""

import sys

import matplotlib.pyplot as plt

import mixinfer as mi

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")

mi.MultinomialMixture.fit(mi.datasets.survey(), components=3).plot("observed", ax=left)
left.set_title("Counts: three sorts of district")

mi.infer_mean(mi.datasets.lifetimes(), mi.Exponential()).plot("profile", ax=right)
right.set_title("A mean under unknown mixing")

figure.savefig(sys.argv[1] if sys.argv[1:] else "overview.png", dpi=100)
