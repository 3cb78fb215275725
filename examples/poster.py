"""The binomial study of Raim and Neerchal: exact against approximate information.

    python examples/poster.py [--replications 100000] [--folder .]

Prints the coverage of 95% regions, and draws the empirical distributions of T and T̃ beside χ²
(distributions.png) and the distance between the two informations (distances.png).
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt

import mixinfer as mi

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--replications", type=int, default=100_000, help="for each setting")
parser.add_argument("--folder", type=Path, default=Path(), help="for the pictures")
args = parser.parse_args()
args.folder.mkdir(parents=True, exist_ok=True)

truth = mi.BinomialMixture(probs=[1 / 7, 1 / 3, 2 / 3], weights=[1 / 6, 2 / 6, 3 / 6])

grid = mi.study(truth, trials=[20, 50, 100], n=[100, 500], replications=args.replications)
print(grid)
grid.plot("distribution")[0].figure.savefig(args.folder / "distributions.png", dpi=150)

distances = {}
for m in range(5, 151):
    exact, approximate = truth.information(m), truth.information(m, method="approximate")
    distances[m] = (
        mi.trace_distance(approximate.matrix, exact.matrix),
        mi.trace_distance(approximate.inverse(), exact.inverse()),
    )

print("\n  m  d(Ĩ, I)   d(Ĩ⁻¹, I⁻¹)")
for m in (5, 20, 50, 100):
    print(f"{m:3}  {distances[m][0]:.6f}  {distances[m][1]:.6f}")

figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
labels = r"$d(\tilde{I}, I)$", r"$d(\tilde{I}^{-1}, I^{-1})$"
for side, (panel, label) in enumerate(zip(panels, labels, strict=True)):
    panel.plot(list(distances), [pair[side] for pair in distances.values()])
    panel.set(xlabel="trials in a cluster, m", ylabel=label)
figure.savefig(args.folder / "distances.png", dpi=150)
