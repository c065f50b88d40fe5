"""Support for a user's own rules, which may replace a step or write a table of features for a system.

Of a rule, only what its directives declare is read: `input`, `output`, `script`, `notebook` and `shell`, and its file.
"""

import glob
import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vocalsift.base.files import digest, file_digest, write_text
from vocalsift.base.outputs import set_aside
from vocalsift.evaluation.study import Study
from vocalsift.pipeline.folder import say
from vocalsift.pipeline.paths import TABLE_IS_MADE
from vocalsift.settings import Settings
from vocalsift.systems.system import System

# As in {name} or {name,constraint}. A constraint may hold braces of its own.
_WILDCARD = r"\{\w+(?:,\s*((?:[^{}]|\{[^{}]*\})*))?\}"


def own_tables(settings: Settings, system: str) -> list[Path]:
    """Return the tables of features that one of the user's systems names."""
    entry = settings.systems.get(system)
    if entry and entry.features is None and entry.like:
        return own_tables(settings, entry.like)
    return [Path(name).expanduser() for name in entry.feature_names if Path(name).suffix] if entry else []


def _outputs(rules: Iterable[Any]) -> list[str]:
    """Return a regular expression for each output. That of an intermediate result ends before its key."""
    return [
        re.sub(f"{_WILDCARD}|(.)", lambda found: re.escape(found[2] or "") or f"(?:{found[1] or '.+'})", place)
        for rule in rules
        for output in rule.output
        if (place := os.path.normpath(str(output)).partition("/{key")[0])
    ]


def _is_among(outputs: list[str], path: Path) -> bool:
    return any(re.fullmatch(output, str(path)) for output in outputs)


def _file_of(rule: Any) -> Path:
    return Path(str(rule.snakefile))


def _sources(rule: Any) -> list[Path]:
    """Return the files that a rule names as inputs, as scripts or in its command, and the local modules they import."""
    scripts = [_file_of(rule).parent / name for name in (rule.script, rule.notebook) if name]
    named = [*rule.input, *scripts, *re.findall(r"[\w./-]+", rule.shellcmd or "")]
    files = [Path(file) for name in named for file in glob.glob(re.sub(_WILDCARD, "*", glob.escape(str(name))))]  # noqa: PTH207
    for file in files:  # the list grows meanwhile
        if file.suffix == ".py":
            modules = re.findall(r"\w+", " ".join(re.findall(r".*\bimport .*", file.read_text("latin-1"))))
            files += {*filter(Path.is_file, (file.with_stem(module) for module in modules))} - {*files}
    return list(filter(Path.is_file, files))


class OwnRules:
    """Create this after vocalsift's rules are defined. All later ones in `workflow.rules` are the user's."""

    def __init__(self, workflow: Any, checkpoint: Any) -> None:
        self.workflow, self.checkpoint = workflow, checkpoint
        self._ours = list(workflow.rules)
        self.tables: list[Path] = []  # those that a rule writes. The checkpoint `own_table` knows them by number

    @property
    def rules(self) -> list[Any]:
        return [rule for rule in self.workflow.rules if rule not in self._ours]

    def swapped(self) -> dict[str, str]:
        """Return a digest of the user's code and data, under each of their outputs that may be one of ours too.

        The digest goes into the output's key, so neither our rule's result nor their outdated one is reused.
        """
        places = [place for place in _outputs(self.rules) if re.match("results|tables|figures|models|report", place)]
        if not places:
            return {}
        made = _outputs(self.workflow.rules)
        files = {file for rule in self.rules for file in [_file_of(rule), *_sources(rule)]}
        return dict.fromkeys(places, digest(sorted(file_digest(file) for file in files if not _is_among(made, file))))

    def follow(self, tables: list[Path]) -> None:
        """Note which of `tables` the rules write, and date each output before any source that changed after it.

        Snakemake compares modification times, and so misses a script that is replaced by a file with an older date.
        The time of a file's last change cannot be set back.
        """
        for rule in self.rules:
            written = [table for table in tables if _is_among(_outputs([rule]), table)]
            self.tables += written
            sources = _sources(rule) + [_file_of(rule)] * len(written)
            for output in filter(Path.is_file, {*written, *map(Path, rule.output)}):
                changed = {file for file in sources if file.stat().st_ctime > output.stat().st_mtime}
                undeclared = changed - {output, _file_of(rule), *map(Path, rule.input)}
                if undeclared and output in written and rule.shellcmd:  # no date would make Snakemake run it
                    say(f"{output} is older than {min(undeclared)}, so it is set aside as {set_aside(output)}.")
                elif changed:
                    os.utime(output, (min(file.stat().st_mtime for file in sources) - 2.5,) * 2)

    def awaited(self, number: str) -> list[str | Path]:
        """Return the inputs of the checkpoint for a table: that, and a stamp by which it runs in every run.

        Snakemake would skip it while the products after it exist, and never ask whether they are current.
        """
        passed = TABLE_IS_MADE.format(table=number)
        write_text(passed, "")
        os.utime(passed, (1, 1))
        write_text(stamp := f"{passed}.stamp", uuid.uuid4().hex)
        return [self.tables[int(number)], stamp]


class WaitingStudy(Study):
    """A study that waits for the user's rules to write a system's tables, because keys digest their contents."""

    own_rules: OwnRules

    def definition(self, name: str) -> tuple[System, Settings]:
        for table in own_tables(self.settings, name):
            if table in self.own_rules.tables:
                # Until the rule has run, this raises what makes Snakemake ask for a job's inputs again afterwards.
                self.own_rules.checkpoint.get(table=self.own_rules.tables.index(table))
        return super().definition(name)
