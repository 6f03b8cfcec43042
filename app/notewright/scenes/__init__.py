"""The scene format, its evaluator and the plain nodes."""
