"""Names for single parameters, which index the model's own fields."""

from __future__ import annotations

from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._values import whole_number
from mixinfer.counts.model import Model
from mixinfer.counts.table import Names


def field_entries(model: Model) -> dict[str, Any]:
    """For each field, shaped like it, where its values lie in `model.parameters`."""
    fields = model.fields_of(np.arange(len(model.parameters), dtype=float))
    return {name: np.asarray(places).astype(np.int64) for name, places in fields.items()}


def parameter_names(model: Model) -> dict[int, str]:
    """Such as "probs[1, 'red']", "rho" or "weights[0]", by place in `model.parameters`."""
    names = {}
    for field, places in field_entries(model).items():
        by_category = field == "probs" and places.size == model.n_components * model.n_categories
        for index, place in np.ndenumerate(places):
            parts = list(map(str, index))
            if by_category and model.categories:
                parts[-1] = repr(model.categories[index[-1]])
            names[int(place)] = f"{field}[{', '.join(parts)}]" if parts else field
    if model.n_components == 1:
        del names[len(model.parameters) - 1]
    return dict(sorted(names.items()))


def theta_names(model: Model) -> Names:
    names = parameter_names(model)
    return tuple(names[place] for place in _core.theta_entries(model._handle))


def theta_index(names: Names, parameter: int | str) -> int:
    """The place in θ of a parameter given by name or by number."""
    if not isinstance(parameter, str):
        return whole_number(parameter, "a parameter's number", 0, len(names) - 1)
    if parameter not in names:
        listed = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
        raise InvalidInput(f"θ has no entry {parameter!r}; its entries are {listed}")
    return names.index(parameter)


def comparable(model: Any, reference: Model, name: str) -> Model:
    """`model`, with its categories in the order of `reference` where both have names."""
    if not isinstance(model, Model):
        example = type(reference).__name__
        raise InvalidInput(f"{name} must be a model, such as {example}(...); got {model!r:.60}")
    own, wanted = model.categories, reference.categories
    if own is None or wanted is None or own == wanted:
        return model
    if set(own) != set(wanted):
        stray = min(set(own) ^ set(wanted))
        raise InvalidInput(f"{name} must have the same categories; {stray!r} is not in both")
    place = {category: j for j, category in enumerate(own)}
    parameters = model.parameters.copy()
    probs = parameters[: model.n_components * len(own)].reshape(-1, len(own))
    probs[:] = probs[:, [place[category] for category in wanted]]
    return model._wrap(_core.Model(model.kind, *probs.shape, parameters), wanted)
