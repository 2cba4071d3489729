# Self-guided curriculum learning, from raw parallel text to a table of results.
#
#     snakemake --cores 2 [TARGET] [--configfile config/PRESET.yaml] [--config mirror=DIR]
#
# Without a config file, this runs the demo. All paths in the rules are relative to the experiment's results folder.
# docs/architecture.md explains a rule's `settings` and `step`, and shows how to add a rule.

from sgcl.workflow.hooks import Hooks

hooks = Hooks.of(workflow, config)

if hooks.is_main:

    workdir: hooks.results


include: "rules/common.smk"


rule all:
    """The whole experiment, with its report. `targets.smk` has names for its parts."""
    input:
        plan.reported_tables,
        "report.html",
        "report",


include: "rules/targets.smk"
include: "rules/fetch.smk"
include: "rules/corpus.smk"
include: "rules/tokenize.smk"
include: "rules/subwords.smk"
include: "rules/audit.smk"
include: "rules/train.smk"
include: "rules/sweep.smk"
include: "rules/guides.smk"
include: "rules/rank.smk"
include: "rules/mert.smk"
include: "rules/distill.smk"
include: "rules/evaluate.smk"


hooks.after_rules()


onstart:
    hooks.on_start()


onsuccess:
    hooks.on_success()


onerror:
    hooks.on_error()
