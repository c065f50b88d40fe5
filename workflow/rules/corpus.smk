"""The corpus. Every later job is planned from its manifest, so that rule is a checkpoint."""

SYNTHETIC = Planned(plan, list, "results/synthetic/{key}")
MANIFEST = Planned(plan, list, *plan.manifest.outputs)


rule synthesise:
    """The built-in corpus, as SPHERE files in the layout of SUSAS."""
    output:
        directory(SYNTHETIC.outputs[0]),
    log:
        SYNTHETIC.log,
    threads: SYNTHETIC.threads
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        job=SYNTHETIC.specification,
    message:
        "Synthesising the built-in corpus"
    shell:
        STEP


checkpoint manifest:
    """Every check of the corpus, and one row for each usable utterance."""
    input:
        MANIFEST.inputs,
    output:
        MANIFEST.outputs,
    log:
        MANIFEST.log,
    threads: MANIFEST.threads
    resources:
        mem_mb=2000,
        runtime=120,
    params:
        job=MANIFEST.specification,
    message:
        "Checking the corpus"
    shell:
        STEP
