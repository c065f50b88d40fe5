"""From audio to features, a shard of utterances at a time."""

from vocalsift.features.sets import FEATURE_SETS

VOICED = "results/voiced/clean/{key}/{shard}.npz"
FRAMES = "results/features/frames/{audio}/{key}/{shard}.npz"
VECTORS = "results/features/{set}/{audio}/{key}/{shard}.{suffix}"


rule voiced:
    """The speech of each utterance, cut out and cleaned, with its energy and pitch."""
    output:
        VOICED,
    log:
        "results/logs/voiced/clean/{key}/{shard}.npz.log",
    benchmark:
        "results/benchmarks/voiced/clean/{key}/{shard}.npz.tsv"
    wildcard_constraints:
        key=KEY,
        shard=KEY,
    threads: needs.threads
    resources:
        mem_mb=needs.extraction_mb,
        runtime=60,
    message:
        "Finding the speech"
    shell:
        "{VOCALSIFT} voiced {output[0]:q} --threads {threads} --log {log:q}"


rule frames:
    """The 462 components of each voiced frame. `audio` is clean, a training copy or a test condition."""
    input:
        voiced=inputs.results("voiced", FRAMES),
    output:
        FRAMES,
    log:
        "results/logs/features/frames/{audio}/{key}/{shard}.npz.log",
    benchmark:
        "results/benchmarks/features/frames/{audio}/{key}/{shard}.npz.tsv"
    wildcard_constraints:
        audio="[^/]+",
        key=KEY,
        shard=KEY,
    threads: needs.threads
    resources:
        mem_mb=needs.extraction_mb,
        runtime=60,
    message:
        "Extracting frames ({wildcards.audio})"
    shell:
        "{VOCALSIFT} frames {output[0]:q} --threads {threads} --log {log:q}"


rule vectors:
    """A feature set with one vector for each utterance."""
    input:
        voiced=inputs.results("voiced", VECTORS),
    output:
        VECTORS,
    log:
        "results/logs/features/{set}/{audio}/{key}/{shard}.{suffix}.log",
    benchmark:
        "results/benchmarks/features/{set}/{audio}/{key}/{shard}.{suffix}.tsv"
    wildcard_constraints:
        set=one_of(name for name, kind in FEATURE_SETS.items() if not kind.has_frames),
        audio="[^/]+",
        key=KEY,
        shard=KEY,
        suffix="npz|parquet",
    threads: needs.threads
    resources:
        mem_mb=needs.extraction_mb,
        runtime=120,
    message:
        "Extracting {wildcards.set} ({wildcards.audio})"
    shell:
        "{VOCALSIFT} vectors {output[0]:q} --threads {threads} --log {log:q}"
