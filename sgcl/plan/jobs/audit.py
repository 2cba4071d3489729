"""The audit of the training corpora, the pairs that no score may drop, and the list of what cleaning drops."""

from sgcl.plan.jobs.text import TRAIN, cleaning_inputs
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.records import Job


def audit_job(plan: Plan) -> Job:
    experiment, data = plan.experiment, plan.experiment.data
    signals = [layout.subsets(ranking.name, experiment.seeds[0]) for ranking in experiment.audit_signals]
    trusted = [corpus.trusted for corpus in data.train] or [False]
    files = layout.audit_files((data.source, data.target))
    return Job(
        name="audit",
        step="ranking.audit_corpus",
        settings={
            "audit": experiment.audit.all_values("signals"),
            "languages": [data.source, data.target],
            "corpora": [list(corpus) for corpus in zip(data.corpus_names, trusted, strict=True)],
        },
        inputs={
            "corpus": TRAIN,
            **plan.origins_input,
            **({"binarized": layout.BINARIZED, "signals": signals} if signals else {}),
        },
        outputs={"verdicts": layout.VERDICTS, **{file: file for file in files}},
        options={"files": files},
    )


def trusted_job(plan: Plan) -> Job:
    data = plan.experiment.data
    return Job(
        name="mark_trusted",
        step="text.mark_trusted",
        settings={
            "trusted": [corpus.trusted for corpus in data.train] or [False],
            "languages": [data.source, data.target],
            "text": plan.experiment.text.all_values(),
        },
        inputs={"corpus": TRAIN, "cleaned": layout.tokenized("train"), **plan.origins_input},
        outputs={"output": layout.TRUSTED},
    )


def dropped_job(plan: Plan) -> Job:
    experiment, data = plan.experiment, plan.experiment.data
    codes = layout.both_codes(experiment.bpe.model)
    return Job(
        name="list_dropped",
        step="text.list_dropped",
        settings={
            "names": data.corpus_names,
            "languages": [data.source, data.target],
            "text": experiment.text.all_values(),
            "cleaning": experiment.cleaning.all_values(),
        },
        inputs={**cleaning_inputs(plan), "codes": codes, **plan.origins_input, **plan.start_dictionaries},
        outputs={"output": layout.DROPPED},
    )
