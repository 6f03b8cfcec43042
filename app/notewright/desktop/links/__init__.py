"""Links between notes, and getting around them."""
