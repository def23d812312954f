"""The one reader of files, standard input, frames and lists of baskets.

`formats` turns each input into `Rows`, and `header` finds the table in them. A `Grid` is all the
inputs as one relation of text columns. `layout` gives those their roles, or `advice` asks, and
`tags` writes the (project, tag) rows.
"""
