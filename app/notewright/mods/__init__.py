"""Mods: folders of JSON and prompts that add agents and tools."""
