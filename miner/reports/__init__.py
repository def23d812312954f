"""What changed between two runs, and the page that shows a run."""
