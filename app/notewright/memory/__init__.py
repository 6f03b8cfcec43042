"""What agents remember of the person, which the person can read, correct and undo."""
