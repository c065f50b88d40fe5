"""The 462 components of each voiced frame (Casale, Russo and Serrano 2007)."""
