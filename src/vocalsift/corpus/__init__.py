"""From a folder or a table to one checked manifest."""
