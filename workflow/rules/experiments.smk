"""An experiment is named SYSTEM/SPLIT, as in hmm-ga/speaker-independent, with a third part for a variant."""

SELECTION = "results/selection/{experiment}/{key}.npz"
SCORES = "results/scores/{experiment}/{key}.parquet"


rule selection:
    """What the system chooses in each fold, from that fold's training data."""
    input:
        features=inputs.results("features", SELECTION),
    output:
        SELECTION,
    log:
        "results/logs/selection/{experiment}/{key}.npz.log",
    benchmark:
        "results/benchmarks/selection/{experiment}/{key}.npz.tsv"
    wildcard_constraints:
        key=KEY,
    priority: 1
    threads: needs.threads
    resources:
        mem_mb=needs.fitting_mb,
        runtime=needs.minutes,
    message:
        "Selecting for {wildcards.experiment}"
    shell:
        "{VOCALSIFT} selection {output[0]:q} --threads {threads} --log {log:q}"


rule scores:
    """The system fitted in each fold, and its scores for that fold's test utterances."""
    input:
        features=inputs.results("features", SCORES),
        selection=inputs.results("selection", SCORES),
    output:
        SCORES,
    log:
        "results/logs/scores/{experiment}/{key}.parquet.log",
    benchmark:
        "results/benchmarks/scores/{experiment}/{key}.parquet.tsv"
    wildcard_constraints:
        key=KEY,
    threads: needs.threads
    resources:
        mem_mb=needs.fitting_mb,
        runtime=needs.minutes,
    message:
        "Training and testing {wildcards.experiment}"
    shell:
        "{VOCALSIFT} scores {output[0]:q} --threads {threads} --log {log:q}"
