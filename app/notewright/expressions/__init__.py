"""The language of formulas and checks."""
