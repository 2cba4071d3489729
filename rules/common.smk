# The names that the rules of all stages share.

from sgcl.plan import combination, sources, training
from sgcl.plan import resources as needs
from sgcl.plan.foreseen import foreseen
from sgcl.plan.guides import Guides
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.workflow.adapter.workflow import awaited
from sgcl.workflow.job_files import inside, one_of, run_in, seed_in

plan, settings, step = hooks.plan, hooks.job_files.settings, hooks.job_files.step
experiment = plan.experiment
data, machine = experiment.data, experiment.machine
languages, guides = [data.source, data.target], Guides(plan)

# The subword models of the source and the target side.
CODES = layout.both_codes(experiment.bpe.model)
# With `training.minutes`, the job that learns them chooses their size, and writes it here.
MERGES = [layout.CHOSEN_MERGES] if plan.chooses_merges else []
# Jobs ask for the resources that this experiment would need.
FORESEEN = foreseen(plan)
# A job that runs a model waits for this, although its result does not depend on it.
ENVIRONMENT = awaited(layout.ENVIRONMENT)
# A pretrained model brings its own dictionaries.
START_DICTIONARIES = [inside(path) for path in layout.start_dictionaries() if experiment.model.start_from]
# With several training corpora, this tells which one a line is of.
ORIGINS = [layout.origins("train")] if len(data.train) > 1 else []
# A set is translated from its raw text, as `sgcl translate` would, unless the bare model is to be scored.
FROM_RAW = not experiment.evaluation.bare
TEXT_FORM, SOURCE_CODES = {"text_form": plan.text_form} if FROM_RAW else {}, CODES[:1] * FROM_RAW
ONE_GPU = min(1, machine.gpus)


wildcard_constraints:
    seed=r"\d+",
    shard=r"\d+",
    shards=r"\d+",
    scope=r"seed-\d+|all-seeds",
    set=one_of(plan.sets),
