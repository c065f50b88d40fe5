"""Folds and rates."""
