"""What the repositories are handed: working tables, the planner that picks one, and limits."""
