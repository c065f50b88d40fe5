"""One reader per convention.

A naming convention has `parse(path) -> Name | None`. A described corpus has `recognises(path)` and
`read(path) -> Listing`. `corpus.discovery` lists them all.
"""
