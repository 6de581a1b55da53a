"""Immutable model versions, in a folder or behind any fsspec URL."""

from monitor.store.store import ModelStore

__all__ = ["ModelStore"]
