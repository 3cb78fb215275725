"""A mean under unknown mixing."""

__all__: list[str] = []
