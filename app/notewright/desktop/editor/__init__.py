"""The tabbed Markdown editor."""
