"""One job for each shard of audio and each kind of feature."""

VOICED = planned("results/voiced/{key}/{shard}.npz")
FRAMES = planned("results/frames/{key}/{shard}.npz")
UTTERANCE = planned("results/utterance/{key}/{shard}.parquet")
VECTORS = planned("results/{features}/{key}/{shard}.npz")


rule voiced:
    """Energy, pitch and voiced segments."""
    input:
        VOICED.inputs,
    output:
        VOICED.outputs,
    log:
        VOICED.log,
    threads: VOICED.threads
    resources:
        mem_mb=1500,
        runtime=20,
    params:
        job=VOICED.specification,
    message:
        "Finding voiced segments"
    shell:
        STEP


rule frames:
    """The 462 components of each voiced frame."""
    input:
        FRAMES.inputs,
    output:
        FRAMES.outputs,
    log:
        FRAMES.log,
    threads: FRAMES.threads
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        job=FRAMES.specification,
    message:
        "Extracting frame features"
    shell:
        STEP


rule utterance:
    """The 90 features of each utterance."""
    input:
        UTTERANCE.inputs,
    output:
        UTTERANCE.outputs,
    log:
        UTTERANCE.log,
    threads: UTTERANCE.threads
    resources:
        mem_mb=1500,
        runtime=20,
    params:
        job=UTTERANCE.specification,
    message:
        "Extracting utterance features"
    shell:
        STEP


rule vectors:
    """Any other feature set: acoustic statistics, or the embeddings of an encoder."""
    input:
        VECTORS.inputs,
    output:
        VECTORS.outputs,
    log:
        VECTORS.log,
    wildcard_constraints:
        features=one_of(FEATURE_SETS.keys() - {"frames", "utterance"}),
    threads: VECTORS.threads
    resources:
        mem_mb=lambda wildcards: 6000 if wildcards.features == "embedding" else 2000,
        runtime=120,
    params:
        job=VECTORS.specification,
    message:
        "Extracting {wildcards.features} features"
    shell:
        STEP
