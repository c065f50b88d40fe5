"""Functions from a `Table` to a matplotlib figure, so that every number drawn is also in a CSV."""
