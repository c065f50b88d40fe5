"""The tables that are not particular to either paper."""
