"""Running things inside notes."""
