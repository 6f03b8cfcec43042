"""SQLite and migrations."""
