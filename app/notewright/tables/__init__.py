"""Tables: `.base` files whose rows are notes."""
