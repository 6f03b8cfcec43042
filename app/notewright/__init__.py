"""Notewright: agents that work inside your notes and run on your machine."""
