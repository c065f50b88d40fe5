"""vocalsift: from recordings to tables, figures, models and a report. See docs/architecture.md."""


include: "workflow/rules/common.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/analyses.smk"
include: "workflow/rules/products.smk"


rule all:
    default_target: True
    localrule: True
    input:
        "report.html",
