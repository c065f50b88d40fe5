"""Fit the network by which `vocalsift.features.likeness` tells speech from other sounds."""
