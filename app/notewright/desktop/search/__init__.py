"""Search, related notes, and the index behind them."""
