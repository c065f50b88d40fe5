"""What the rules share. The corpus is checked when a rule first asks for its inputs, and so before any job runs.

Each command is given a spec, which says what to make, and all the files that it reads and writes.
`inputs.of(OUTPUT, KIND)` names the files that the spec calls for.

An intermediate result has a key in its name: a digest of its settings, code and data. So its spec's date means
nothing. A product has a fixed name, and its spec is newer than it exactly when it is out of date.
"""

from vocalsift.base.files import KEY
from vocalsift.pipeline import server
from vocalsift.pipeline.folder import RUN_ID
from vocalsift.pipeline.own_rules import OwnRules
from vocalsift.pipeline.paths import TABLE_IS_MADE, benchmark_of, log_of, one_of
from vocalsift.pipeline.run import Inputs, Run

this_run = Run(config)
inputs = Inputs(this_run)

# `python -m vocalsift.pipeline`, without the time that it takes to start.
VOCALSIFT = server.CLIENT


envvars:
    RUN_ID,


onstart:
    this_run.start()


onerror:
    this_run.fail()


onsuccess:
    this_run.succeed()


checkpoint own_table:
    """Wait for a table of features that one of your rules writes. What uses it is planned once it is there."""
    input:
        lambda wildcards: this_run.own_rules.awaited(wildcards.table),
    output:
        touch(TABLE_IS_MADE),
    wildcard_constraints:
        table=r"\d+",
    localrule: True
