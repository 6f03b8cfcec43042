"""Runs, their trails and threads."""
