"""vocalsift: from recordings to tables, figures, models and a report. See docs/architecture.md."""


include: "workflow/rules/common.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/products.smk"


rule all:
    default_target: True
    localrule: True
    input:
        "report.html",


this_run.show_progress(logger)

# Rules of your own go below this line.
