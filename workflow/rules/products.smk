"""The files that users ask for by name. `update` keeps the earlier file in place until the new one is whole."""

TABLE = "tables/{name}.csv"
PREDICTIONS = "tables/predictions/{name}.csv"
FIGURE = "figures/{name}.png"
MODEL = "models/{system}.npz"
REPORT = "report.html"


rule table:
    """A table as CSV, Markdown and LaTeX, with its provenance as JSON."""
    input:
        features=inputs.results("features", TABLE),
        selection=inputs.results("selection", TABLE),
        scores=inputs.results("scores", TABLE),
    output:
        report(update(TABLE), category="Tables"),
        update("tables/{name}.md"),
        update("tables/{name}.tex"),
        update("tables/{name}.json"),
    log:
        "results/logs/tables/{name}.log",
    wildcard_constraints:
        name=one_of(name for name, table in catalogue.TABLES.items() if not table.is_heavy),
    localrule: True
    resources:
        mem_mb=needs.fitting_mb,
        runtime=10,
    message:
        "Writing tables/{wildcards.name}.csv"
    shell:
        "{VOCALSIFT} table {output[0]:q} --log {log:q}"


# The few tables that compute much themselves go to a cluster's nodes.
use rule table as analysis with:
    wildcard_constraints:
        name=one_of(name for name, table in catalogue.TABLES.items() if table.is_heavy),
    localrule: False
    resources:
        mem_mb=needs.fitting_mb,
        runtime=needs.minutes,


rule predictions:
    """One system's decision on each test utterance."""
    input:
        scores=inputs.results("scores", PREDICTIONS),
    output:
        update(PREDICTIONS),
        update("tables/predictions/{name}.json"),
    log:
        "results/logs/tables/predictions/{name}.log",
    wildcard_constraints:
        name=one_of(plan.prediction_names(settings)),
    localrule: True
    resources:
        mem_mb=needs.fitting_mb,
        runtime=10,
    message:
        "Writing tables/predictions/{wildcards.name}.csv"
    shell:
        "{VOCALSIFT} table {output[0]:q} --log {log:q}"


rule figure:
    """A table drawn as PNG and SVG."""
    input:
        table=inputs.products("tables", FIGURE),
    output:
        report(update(FIGURE), category="Figures"),
        update("figures/{name}.svg"),
    log:
        "results/logs/figures/{name}.log",
    wildcard_constraints:
        name=one_of(plan.figure_names(settings)),
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    message:
        "Drawing figures/{wildcards.name}.png"
    shell:
        "{VOCALSIFT} figure {output[0]:q} --log {log:q}"


rule model:
    """A system fitted on the whole corpus, with its cross-validated score."""
    input:
        features=inputs.results("features", MODEL),
        selection=inputs.results("selection", MODEL),
        scores=inputs.results("scores", MODEL),
    output:
        update(MODEL),
    log:
        "results/logs/models/{system}.log",
    benchmark:
        "results/benchmarks/models/{system}.tsv"
    wildcard_constraints:
        system=one_of(system_names(settings)),
    resources:
        mem_mb=needs.fitting_mb,
        runtime=needs.minutes,
    message:
        "Fitting models/{wildcards.system}.npz"
    shell:
        "{VOCALSIFT} model {output[0]:q} --log {log:q}"


rule report_page:
    """The report."""
    input:
        tables=inputs.products("tables", REPORT),
        figures=inputs.products("figures", REPORT),
        voiced=inputs.results("voiced", REPORT),
        scores=inputs.results("scores", REPORT),
    output:
        report(update(REPORT), category="Report"),
    log:
        "results/logs/report.log",
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    message:
        "Writing report.html"
    shell:
        "{VOCALSIFT} page {output[0]:q} --log {log:q}"
