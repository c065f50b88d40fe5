"""Functions from `Evidence` to a `Table`. `planning.tables` says what each is given."""
