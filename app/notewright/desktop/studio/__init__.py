"""The Studio screen."""
