"""Models for tables of counts."""

__all__: list[str] = []
