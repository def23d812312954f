"""Tables and files as (project, tag) rows. A source is only ever read."""
