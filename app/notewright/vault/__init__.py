"""Files, Markdown and tasks."""
