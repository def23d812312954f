"""Suggested tags, the model behind them and its evaluation, and related tags."""
