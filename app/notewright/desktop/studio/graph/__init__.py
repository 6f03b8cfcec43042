"""The Studio's Scenes page."""
