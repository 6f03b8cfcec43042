"""Tables in the window: the grid, the board, cards and their dialogs."""
