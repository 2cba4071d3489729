# Self-guided curriculum learning, from raw parallel text to a table of results.
#
#     snakemake --cores 2 [TARGET] [--configfile config/PRESET.yaml] [--config mirror=DIR]
#
# Without a config file, this runs the demo.
#
#     sgcl/plan/jobs/         each job's step, settings, inputs and outputs, in a module for each stage
#     sgcl/plan/targets.py    the names that users ask for
#     sgcl/plan/resources.py  what each rule asks of the machine or the cluster
#     sgcl/results/           the records, which decide what must run
#
# Snakemake schedules the jobs. A rule's only output is a mark that its job is done, because Snakemake would delete
# real outputs before their replacements exist, and would judge them by their file times.

import sys

from sgcl.workflow.hooks import Hooks

sgcl = Hooks(workflow)


workdir: sgcl.results


rule all:
    """The targets that were asked for, by default the whole experiment."""
    input:
        sgcl.marks_of_targets,
    localrule: True


for name, needs in sgcl.rules.items():

    rule:
        name:
            name
        input:
            sgcl.marks_before,
        output:
            sgcl.run_folder.mark(name, "{job}"),
        log:
            "logs/{job}.log",
        benchmark:
            "benchmarks/{job}.tsv"
        priority: needs.priority
        localrule: needs.is_local
        threads: needs.threads
        resources:
            mem_mb=sgcl.amount(needs.memory),
            runtime=sgcl.amount(needs.minutes),
            gpu=needs.gpus,
            nodes=needs.nodes,
        params:
            job=sgcl.run_folder.job_file("{job}"),
            python=sys.executable,
        shell:
            "{params.python:q} -P -m sgcl.steps.job {params.job:q} {threads} && touch {output:q}"


sgcl.fit_rules_to_site()


onstart:
    sgcl.on_start()


onsuccess:
    sgcl.on_success()


onerror:
    sgcl.on_error()
