"""Reading data, and saving and loading results."""

from mixinfer.io.saved import load, save

__all__ = ["load", "save"]
