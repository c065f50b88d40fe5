"""One file per rule: read, call the library, write."""
