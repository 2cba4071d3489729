"""Which jobs give other results than they did in version 0.1.0, because their step has been corrected since."""

from sgcl.corpus.corrections import cleaning_corrections, reading_corrections, scoring_corrections
from sgcl.corpus.tokenization import text_revisions
from sgcl.plan.plan import Plan
from sgcl.results.records import Job

_WRITE_TARGET_TEXT = {"translate_set", "score_recovery", "tune_weights", "translate_tuned"}
_READ_TARGET_TEXT = {"reverse_corpus", "language_model_corpus"}
_SCORE = {"score_recovery", "tune_weights", "summarize"}


def correct(plan: Plan, jobs: list[Job]) -> None:
    """Raises the revision of just those jobs, so that no other experiment's results become stale."""
    experiment, data = plan.experiment, plan.experiment.data
    source, target = (_tokenizing(plan, language) for language in (data.source, data.target))
    scoring = scoring_corrections(data, experiment.text)
    by_name = {
        f"read/{name}": [sentence for corpus in corpora for sentence in reading_corrections(corpus, data)]
        for name, corpora in plan.corpora.items()
    }
    by_name["clean"] = [*source, *target, *cleaning_corrections(data, experiment.text, experiment.cleaning)]
    if len(experiment.seeds) > 1 or len(data.test_sets) > 1:
        by_name["compare_seeds"] = ["`comparison.tsv` now corrects for the number of systems, and pools the test sets."]
    for job in jobs:
        is_training = job.rule.startswith("train_")
        sentences = [
            *by_name.get(job.name, []),
            *source * (is_training or job.rule in ("tokenize_set", "segment_for_guide")),
            *target * (is_training or job.rule in _WRITE_TARGET_TEXT | _READ_TARGET_TEXT),
            *scoring * (job.rule in _SCORE),
        ]
        job.corrections = list(dict.fromkeys(sentences))
        job.revision += bool(sentences)


def _tokenizing(plan: Plan, language: str) -> list[str]:
    if text_revisions.revision(language, plan.experiment.text) == 1:
        return []
    return [f"Text in '{language}' is now tokenized, joined and lower-cased by the rules of its language."]
