"""The Mods screen: mods, skills and servers."""
