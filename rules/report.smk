# The tables, models and translations to report.html, and its figures and tables as files in report/.
#
# Both rules run the same step. `write_report` waits for the whole experiment, and `report` asks for nothing.

from sgcl.workflow.graph import files_of_other_targets


rule write_report:
    """The last step of `all`."""
    input:
        [file for file in rules.all.input if file not in REPORT],
    output:
        REPORT,
    log:
        "logs/report.log",
    benchmark:
        "benchmarks/report.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        plan=lambda wildcards: Unrecorded(plan.freeze()),
    shell:
        "{STEP} evaluation.write_report --log {log:q} --plan {params.plan:q} --whole true"


rule report:
    """The report on whatever has finished."""
    input:
        lambda wildcards: files_of_other_targets(workflow, "report"),
    log:
        "logs/report.log",
    localrule: True
    params:
        plan=lambda wildcards: Unrecorded(plan.freeze()),
    # Without outputs this runs each time. The step returns at once unless more has finished.
    shell:
        "{STEP} evaluation.write_report --log {log:q} --plan {params.plan:q}"
