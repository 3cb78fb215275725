"""Models with more spread than a multinomial."""

__all__: list[str] = []
