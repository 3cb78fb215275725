"""Statistical inference for mixture models."""

from mixinfer import counts, means
from mixinfer._core import InvalidInput, LimitExceeded, NotConverged, NotIdentified
from mixinfer.counts import *  # noqa: F403
from mixinfer.means import *  # noqa: F403
from mixinfer.report import Summary, Table

__version__ = "0.1.0"

__all__ = ["InvalidInput", "LimitExceeded", "NotConverged", "NotIdentified", "Summary", "Table"]
__all__ += counts.__all__
__all__ += means.__all__
