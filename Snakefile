# Self-guided curriculum learning, from raw parallel text to a table of results.
#
#     snakemake --cores 2 [TARGET] [--configfile config/PRESET.yaml] [--config mirror=DIR]
#
# Without a config file, this runs the demo. All paths in the rules are relative to results/<name>/.

from sgcl.workflow import hooks
from sgcl.plan import resources as needs
from sgcl.workflow.slurm import site as slurm_site
from sgcl.workflow.entry import enter, stopping_on_user_error
from sgcl.plan.ordering import RECOVERY, subsets_table
from sgcl.plan.parameters import Unrecorded, any_of, recorded

slurm_site.ignore_login_gpus(workflow)
plan = enter(workflow)
experiment, machine, ordering = plan.experiment, plan.experiment.machine, plan.ordering
STEP, MODEL_STEP = plan.step_command, plan.model_step_command
RESULT_TABLES = ["summary.tsv", "validation.tsv", "comparison.tsv", "cost.tsv", "agreement.tsv"]
RESULT_TABLES += ["noise.tsv"] * bool(plan.misaligned_lines)
# A report on a part of the experiment lacks the second file.
REPORT = ["report.html", "report/.whole"]


# Snakemake's record of settings lies in the working folder, and so moves with the results.
workdir: plan.folder


wildcard_constraints:
    set=any_of(["train", *plan.sets]),
    system=any_of(experiment.trained_systems),
    seed=r"\d+",
    scope=r"seed-\d+|all-seeds",


rule all:
    """The whole experiment."""
    input:
        RESULT_TABLES,
        "cleaning.tsv",
        "overlap.tsv",
        REPORT,
    localrule: True


include: "rules/targets.smk"
include: "rules/fetch.smk"
include: "rules/read.smk"
include: "rules/tokenize.smk"
include: "rules/bpe.smk"
include: "rules/train.smk"
include: "rules/recovery.smk"
include: "rules/guides.smk"
include: "rules/rankings.smk"
include: "rules/features.smk"
include: "rules/mert.smk"
include: "rules/evaluate.smk"
include: "rules/compare.smk"
include: "rules/report.smk"


if experiment.data.synthetic:

    include: "rules/synthetic.smk"


if experiment.noise:

    include: "rules/noise.smk"


with stopping_on_user_error():
    slurm_site.fit_rules(workflow)


onstart:
    hooks.on_start(plan, workflow)


onsuccess:
    hooks.on_success(plan, workflow)


onerror:
    hooks.on_error(plan, workflow)
