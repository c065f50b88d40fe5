"""Searches for a subset of components, features or utterances."""
