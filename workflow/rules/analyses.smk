"""Results on the whole corpus that describe the methods, and score nothing."""

SEARCHES = planned("results/searches/{key}.npz")
DIVERSITY = planned("results/diversity/{key}.npz")
EXAMPLE = planned("results/example/{key}.npz")


rule searches:
    """J1 by search and by number of components."""
    input:
        SEARCHES.inputs,
    output:
        SEARCHES.outputs,
    log:
        SEARCHES.log,
    threads: SEARCHES.threads
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        job=SEARCHES.specification,
    message:
        "Comparing the searches"
    shell:
        STEP


rule diversity:
    """The adaptive GA beside the one with fixed probabilities."""
    input:
        DIVERSITY.inputs,
    output:
        DIVERSITY.outputs,
    log:
        DIVERSITY.log,
    threads: 1
    resources:
        mem_mb=3500,
        runtime=60,
    params:
        job=DIVERSITY.specification,
    message:
        "Tracing the diversity of the GA"
    shell:
        STEP


rule example:
    """One utterance with its contours."""
    input:
        EXAMPLE.inputs,
    output:
        EXAMPLE.outputs,
    log:
        EXAMPLE.log,
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        job=EXAMPLE.specification,
    message:
        "Tracing one utterance"
    shell:
        STEP
