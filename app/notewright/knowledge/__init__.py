"""The index and search."""
