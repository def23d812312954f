"""Rules: generating them from stored counts, measuring them, and choosing among them."""
