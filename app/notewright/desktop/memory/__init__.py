"""The Memory and Usage screens."""
