"""The words of this package's summaries."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from mixinfer.report import Summary, number

if TYPE_CHECKING:
    from mixinfer.means.inference import MeanInference


def digits_for(interval: tuple[float, float]) -> int:
    """Enough significant digits to show the interval's width to about two."""
    low, high = interval
    ratio = max(abs(low), abs(high)) / (high - low) if high > low else 1
    return min(15, max(4, 3 + math.floor(math.log10(ratio))))


def between(interval: tuple[float, float]) -> str:
    return " to ".join(number(end, digits_for(interval)) for end in interval)


def span(estimate: float, interval: tuple[float, float]) -> tuple[str, str]:
    """An estimate and its interval, to the same precision."""
    return number(estimate, digits_for(interval)), between(interval)


def answer_summary(answer: MeanInference) -> Summary:
    estimate, interval = span(answer.estimate, answer.interval)
    unmixed, unmixed_interval = span(answer.unmixed.estimate, answer.unmixed.interval)
    if math.isclose(answer.estimate, answer.unmixed.estimate, rel_tol=1e-12):
        estimate = unmixed  # Rounding error must not send a last 5 two ways.
    censored = answer.data.n_censored
    origin = "the default for these data" if answer.support_is_default else "as given"
    facts = {
        **({"Data": answer.data.source} if answer.data.source else {}),
        "Observations": f"{answer.n:,}" + (f", of which {censored:,} censored" if censored else ""),
        "Estimate": estimate + ("" if answer.data.exposure is None else " per unit of exposure"),
        f"{answer.level * 100:g}% interval": f"{interval} (profile likelihood)",
        "Assumed range of means": f"{between(answer.support)} (the support, {origin})",
        "If unmixed": f"{unmixed}, interval {unmixed_interval}",
        "Log-likelihood": f"{answer.loglik:.3f} (unmixed {answer.unmixed.loglik:.3f})",
    }
    if answer.nodes:
        facts["Computed on"] = (
            f"{answer.nodes:,} quadrature nodes, whose profile is within "
            f"{answer.likelihood_error:.1g} of the full likelihood's at both ends"
        )
    return Summary(f"Mean of a mixed {answer.family.name} population", facts, notes=_notes(answer))


def _notes(answer: MeanInference) -> list[str]:
    notes = []
    low, high = answer.support
    if answer.open_ended:
        notes.append(
            "The largest observation is censored, so the data do not limit the mean from above: "
            f"the upper end is set by the support alone (means up to {number(high)}), and the "
            "estimate may move with it too. Choose the support from what you know of the subject."
        )
    cut = [
        name
        for name, end, bound, limit in zip(
            ("lower", "upper"), answer.interval, (low, high), answer.family.range, strict=True
        )
        if end == bound != limit
    ]
    if cut:
        notes.append(
            f"The interval stops at the {' and '.join(cut)} edge of the support, not where the "
            "data would stop it."
        )
    if answer.support != answer.family.range and not answer.open_ended:
        notes.append(
            "The interval assumes that no part of the population has a mean outside the support; "
            "a wider support gives a wider interval."
        )
    return notes
