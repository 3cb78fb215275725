"""The benchmarks' rows as the manual's table and chart."""

from __future__ import annotations

import math
import platform
from pathlib import Path

from bench.harness import Row

MARK = "<!-- `python -m bench` writes everything below. -->"
TITLES = {
    "fitting": "Multinomial and binomial mixtures",
    "information": "Information",
    "overdispersed": "Overdispersed models",
    "questions": "Selection, checks and classification",
    "inference": "Intervals and tests",
    "study": "Studies and sampling",
    "means": "Means",
    "files": "Files and the command line",
    "cpp": "C++ beside Python",
    "kernels": "Kernels beside the machine's peak",
}


def figure(value: float) -> str:
    """Two significant digits, and no exponent."""
    decimals = 1 - math.floor(math.log10(value))
    return f"{round(value, decimals):,.{max(0, decimals)}f}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.995 * size:
            return f"{figure(seconds / size)} {unit}"
    return f"{figure(seconds * 1e9)} ns"


def cells(row: Row) -> list[str]:
    peer = ratio = target = ""
    if row.ratio is not None:
        peer, ratio = f"{row.peer}: {duration(row.peer_seconds)}", f"**{figure(row.ratio)}×**"
        if row.target is not None:
            target = f"{row.target:.2g}×" if row.target < 10 else f"{row.target:.0f}×"
            target += ", missed" if row.misses_target else ""
    return [row.job, duration(row.seconds), peer, ratio, target, row.note]


def machine() -> str:
    import numpy as np
    import scipy

    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    vectors = next((name for name in ("avx512f", "avx2") if f" {name} " in "".join(lines)), "")
    return (
        f"Measured on {len(names)} cores of an {names[0]} ({vectors.upper()}), with "
        f"{platform.system()}, Python {platform.python_version()}, NumPy {np.__version__} and "
        f"SciPy {scipy.__version__}."
    )


def write_page(areas: dict[str, list[Row]], path: Path) -> None:
    lines = [path.read_text().partition(MARK)[0] + MARK, "", machine()]
    for area, title in TITLES.items():
        lines += ["", f"## {title}", "", "| job | mixinfer | peer | ratio | target | note |"]
        lines += [
            "|---|--:|---|--:|--:|---|",
            *(f"| {' | '.join(cells(r))} |" for r in areas[area]),
        ]
    path.write_text("\n".join(lines) + "\n")


def write_chart(areas: dict[str, list[Row]], path: Path) -> None:
    """A dot for each job that has a peer."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    ratios = {
        title: found
        for area, title in TITLES.items()
        if (found := [row.ratio for row in areas[area] if row.ratio and row.target])
    }
    drawing = Figure(figsize=(8, 3.6), layout="constrained")
    axes = drawing.subplots()
    for place, values in enumerate(ratios.values()):
        heights = [place + 0.12 * (index % 3 - 1) for index in range(len(values))]
        axes.plot(values, heights, "o", color="#0072b2", alpha=0.7, markeredgewidth=0)
    axes.axvline(1, color="0.3", linewidth=1)
    axes.set(xscale="log", xlabel="the peer's time over mixinfer's, for each job")
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.invert_yaxis()
    axes.grid(axis="x", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        drawing.savefig(path, metadata={"Date": None})
