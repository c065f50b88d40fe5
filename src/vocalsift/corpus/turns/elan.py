"""ELAN's annotation files."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import TopologicalSorter
from itertools import pairwise
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, parse

import numpy as np

from vocalsift.base.errors import Refusal
from vocalsift.corpus.turns.turn import Interval, Tier

Spans = dict[str, tuple[float, float]]  # the start and end of each annotation, by its id


def read_eaf(path: Path, recording: Path) -> list[Tier]:
    """Return the tiers, with their times as in `recording`. Licences, vocabularies and the like are not looked at."""
    try:
        document = parse(path).getroot()
        if document.tag != "ANNOTATION_DOCUMENT":
            raise ParseError(f"it starts with <{document.tag}>")
        spans = _spans(document, _offset(document, recording))
        return [_tier(tier, spans) for tier in document.findall("TIER")]
    except (ParseError, OSError, LookupError, ValueError) as error:
        raise Refusal(f"{path} is not an ELAN file that can be read ({error}). Save it again in ELAN.") from None


def _tier(tier: Element, spans: Spans) -> Tier:
    """Somebody drew each region of a top tier, named or not. In a dependent tier, ELAN makes the empty ones."""
    own = [
        Interval(*spans[annotation.attrib["ANNOTATION_ID"]], annotation.findtext("ANNOTATION_VALUE", ""))
        for annotation in tier.findall("ANNOTATION/*")
    ]
    drawn = [mark for mark in own if mark.text.strip() or not tier.get("PARENT_REF")]
    return Tier.of(tier.attrib["TIER_ID"], drawn, tier.get("PARTICIPANT", ""))


def _offset(document: Element, recording: Path) -> int:
    """Return the ms of `recording` at which the annotations begin. Each linked medium has its own offset."""

    def likeness(medium: dict[str, str]) -> tuple[bool, bool, bool]:
        linked = PurePosixPath(unquote(medium.get("MEDIA_URL", "")).replace("\\", "/"))
        is_audio = medium.get("MIME_TYPE", "").startswith("audio")
        return linked.name == recording.name, linked.stem == recording.stem, is_audio

    media = [medium.attrib for medium in document.findall("HEADER/MEDIA_DESCRIPTOR")]
    return int(max(media, key=likeness).get("TIME_ORIGIN") or 0) if media else 0


def _spans(document: Element, offset: int) -> Spans:
    """Annotations that were never placed in time share their parent's span evenly."""
    slots = {
        slot.attrib["TIME_SLOT_ID"]: (offset + int(ms)) / 1000
        for slot in document.findall("TIME_ORDER/TIME_SLOT")
        if (ms := slot.get("TIME_VALUE"))
    }
    tiers = {tier.get("TIER_ID"): tier for tier in document.findall("TIER")}
    parents = {name: {tier.get("PARENT_REF")} - {None} for name, tier in tiers.items()}
    spans: Spans = {}
    for name in TopologicalSorter(parents).static_order():
        edges = {
            each.attrib["ANNOTATION_ID"]: (each.attrib["TIME_SLOT_REF1"], each.attrib["TIME_SLOT_REF2"])
            for each in tiers[name].findall("ANNOTATION/ALIGNABLE_ANNOTATION")
        }
        _place(edges.values(), slots)
        spans |= {annotation: (slots[start], slots[end]) for annotation, (start, end) in edges.items()}
        children = defaultdict(list)
        for each in tiers[name].findall("ANNOTATION/REF_ANNOTATION"):
            children[each.attrib["ANNOTATION_REF"]].append(each.attrib["ANNOTATION_ID"])
        for parent, siblings in children.items():
            bounds = np.linspace(*spans[parent], len(siblings) + 1).round(3).tolist()
            spans.update(zip(siblings, pairwise(bounds), strict=True))
    return spans


def _place(annotations: Iterable[tuple[str, str]], slots: dict[str, float]) -> None:
    """Add to `slots` those at which successive `annotations` start or end and that have no time yet."""
    bounds = [(index + side, slot) for index, pair in enumerate(annotations) for side, slot in enumerate(pair)]
    placed = np.array([(position, slots[slot]) for position, slot in bounds if slot in slots] or [(0, 0)])
    for position, slot in bounds:
        if slot not in slots:
            slots[slot] = round(float(np.interp(position, *placed.T)), 3)
