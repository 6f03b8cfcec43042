"""The reading view, and exporting from the window."""
