"""Seeing, editing and building scenes and mods."""
