"""Keys: digests of everything that a result depends on."""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from vocalsift.base.files import digest
from vocalsift.settings.part import Part


class RunTokens:
    """What a run of the workflow adds to keys. It tells its jobs, so that they all find the same keys."""

    id: str | None = None  # new in each run, so that results which cannot be keyed reliably are always recomputed
    # A digest of the user's code, under a regular expression for each place that one of their rules writes to.
    swapped: dict[str, str] = {}  # noqa: RUF012 (it is replaced, never changed)

    def own_code(self, place: object) -> list[str]:
        """`place` is a result's folder or a product's file. The list is empty unless a user's rule makes that."""
        return [code for pattern, code in self.swapped.items() if re.fullmatch(pattern, str(place))]


RUN = RunTokens()


def key_of(*values: object) -> str:
    """Return 16 hexadecimal digits for plain values, dataclasses, and objects that state their `identity`."""
    return digest(_plain(values))


def _plain(value: Any) -> object:
    """A value of any other kind raises a TypeError."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Part) and not value.can_be_keyed:
        return [type(value).__name__, value.settings.plain(), RUN.id or value.token]
    if hasattr(value, "identity"):
        return _plain(value.identity)
    if isinstance(value, Mapping):
        return _plain(list(value.items()))
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return [type(value).__name__, *(_plain(getattr(value, own.name)) for own in fields(value))]
