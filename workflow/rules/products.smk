"""The files that users ask for by name."""

TABLE = planned(*("tables/{name}" + suffix for suffix in products.TABLE_SUFFIXES))
PREDICTIONS = planned(*("tables/predictions/{name}" + suffix for suffix in products.PREDICTION_SUFFIXES))
FIGURE = planned(*("figures/{name}" + suffix for suffix in products.FIGURE_SUFFIXES))
MODEL = planned("models/{name}.npz")
REPORT = planned("report.html")


rule table:
    """A table as CSV, Markdown and LaTeX, with its provenance as JSON."""
    input:
        TABLE.inputs,
    output:
        TABLE.outputs,
    log:
        TABLE.log,
    wildcard_constraints:
        name=one_of(products.TABLES),
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        job=TABLE.specification,
    message:
        "Writing tables/{wildcards.name}.csv"
    shell:
        STEP


rule predictions:
    """One system's decision on each test utterance."""
    input:
        PREDICTIONS.inputs,
    output:
        PREDICTIONS.outputs,
    log:
        PREDICTIONS.log,
    wildcard_constraints:
        name=one_of(products.PREDICTIONS),
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        job=PREDICTIONS.specification,
    message:
        "Writing tables/predictions/{wildcards.name}.csv"
    shell:
        STEP


rule figure:
    """A table drawn as SVG and PNG."""
    input:
        FIGURE.inputs,
    output:
        FIGURE.outputs,
    log:
        FIGURE.log,
    wildcard_constraints:
        name=one_of(products.FIGURES),
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        job=FIGURE.specification,
    message:
        "Drawing figures/{wildcards.name}.png"
    shell:
        STEP


rule model:
    """A system fitted on the whole corpus."""
    input:
        MODEL.inputs,
    output:
        MODEL.outputs,
    log:
        MODEL.log,
    wildcard_constraints:
        name=one_of(SYSTEMS),
    threads: 1
    resources:
        mem_mb=3500,
        runtime=60,
    params:
        job=MODEL.specification,
    message:
        "Fitting models/{wildcards.name}.npz"
    shell:
        STEP


rule report:
    """The page."""
    input:
        REPORT.inputs,
    output:
        REPORT.outputs,
    log:
        REPORT.log,
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        job=REPORT.specification,
    message:
        "Writing report.html"
    shell:
        STEP
