"""Ways to the world outside the vault. Each brings its own capabilities."""
