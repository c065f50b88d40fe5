"""Experiments: a system fitted and tested in the folds of a corpus, and how well it did."""
