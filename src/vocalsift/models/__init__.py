"""Classifiers over arrays."""
