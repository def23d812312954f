"""Add a file's rows to `project_tags`, all or nothing."""
