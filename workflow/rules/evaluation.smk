"""Folds, and what each system selects, fits and scores in them. One job takes all the folds of a split."""

FOLDS = planned("results/folds/{split}/{key}.npz")
SELECTION = planned("results/selection/{system}/{split}/{key}.npz")
SCORES = planned("results/scores/{system}/{split}/{key}.npz", "results/fitted/{system}/{split}/{key}.npz")


rule folds:
    """Who trains and who is tested."""
    input:
        FOLDS.inputs,
    output:
        FOLDS.outputs,
    log:
        FOLDS.log,
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        job=FOLDS.specification,
    message:
        "Making {wildcards.split} folds"
    shell:
        STEP


rule selection:
    """Components, features and trimming, from each fold's training data."""
    input:
        SELECTION.inputs,
    output:
        SELECTION.outputs,
    log:
        SELECTION.log,
    threads: SELECTION.threads
    resources:
        mem_mb=3500,
        runtime=240,
    params:
        job=SELECTION.specification,
    message:
        "Selecting for {wildcards.system} ({wildcards.split})"
    shell:
        STEP


rule scores:
    """Training in each fold, and the scores of its test utterances."""
    input:
        SCORES.inputs,
    output:
        SCORES.outputs,
    log:
        SCORES.log,
    threads: SCORES.threads
    resources:
        mem_mb=3500,
        runtime=240,
    params:
        job=SCORES.specification,
    message:
        "Training and scoring {wildcards.system} ({wildcards.split})"
    shell:
        STEP
