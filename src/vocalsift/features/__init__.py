"""From samples to numbers. These modules take arrays and know nothing of files or settings."""
