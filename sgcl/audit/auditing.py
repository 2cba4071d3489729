"""The audit from start to end. It reads each corpus in passes, and holds only a sample of its text."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from sgcl.audit.encoder import distances, load_encoder
from sgcl.audit.judge import Judge, Scores, foreign_log_odds
from sgcl.audit.signals import Models
from sgcl.audit.survey import Survey, mark_duplicates, survey
from sgcl.audit.verdicts import SCORED_FROM, SURE_FROM, RawCorpus, Reason, Verdicts
from sgcl.config.audit import Audit
from sgcl.corpus.cleaning.language_id import LanguageTest
from sgcl.corpus.cleaning.misalignment import find_slips
from sgcl.curriculum.evidence import sharpened
from sgcl.errors import UserError
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked

log = logging.getLogger(__name__)
_SMALLEST_SAMPLE = 500
_LOG_ODDS_OF_A_SLIP = 2.0


def audit(
    corpora: Sequence[RawCorpus], languages: tuple[str, str], settings: Audit, threads: int = 1
) -> list[Verdicts]:
    """The verdicts on each corpus. They do not depend on `threads`."""
    encoder = load_encoder(settings.encoder) if settings.encoder else None
    sample_size = max(settings.sample // len(corpora), _SMALLEST_SAMPLE)
    surveys = [survey(corpus, settings, sample_size, threads) for corpus in corpora]
    if settings.duplicates:
        mark_duplicates(surveys)
    # Only a pair's first copy is kept, here as in cleaning. So that copy is spared if a trusted corpus has another.
    vouched = [one.fingerprints for corpus, one in zip(corpora, surveys, strict=True) if corpus.trusted]
    trusted = np.concatenate([np.empty(0, np.int64), *vouched])
    tests, samples = [], []
    for corpus, one in zip(corpora, surveys, strict=True):
        sides = range(2 if settings.language else 0)
        own = [LanguageTest(languages[k], languages[1 - k], [p[k] for p in one.sample], corpus.name) for k in sides]
        is_native = foreign_log_odds(own, one.sample).max(axis=1) < 0
        tests.append(own)
        samples.append([pair for pair, native in zip(one.sample, is_native, strict=True) if native])
    # A small corpus learns words from the others. What is usual is still judged within each.
    models = Models([pair for sample in samples for pair in sample])
    return [
        _verdicts(corpus, one, Judge(models, own, sample, settings.seed), encoder, trusted, settings, threads)
        for corpus, one, own, sample in zip(corpora, surveys, tests, samples, strict=True)
    ]


def _verdicts(
    corpus: RawCorpus, found: Survey, judge: Judge, encoder: Any, trusted: np.ndarray, settings: Audit, threads: int
) -> Verdicts:
    """`trusted` has the fingerprints of the trusted corpora."""
    size = len(found.rules)
    texts = tracked(((pair.source, pair.target) for pair in corpus.read()), f"pairs of {corpus.name} scored", size)
    parts = list(map_chunks(judge.score, texts, threads, size=2000))
    if sum(len(part.log_odds) for part in parts) != size:
        raise UserError(f"{corpus.name} changed while it was being audited.")
    log_odds, suspicion, sound_source = Scores(*map(np.concatenate, zip(*parts, strict=True)))
    slips = find_slips(found.lengths, log_odds * judge.translations_stand_out) if judge.has_scores else []
    for slip in slips:
        stretch = slice(slip.first, slip.last + 1)
        log_odds[stretch] = np.logaddexp(log_odds[stretch], _LOG_ODDS_OF_A_SLIP)
        suspicion[stretch] = Reason.MISALIGNED
    breaks_rule = found.rules != Reason.NONE
    noise = np.where(breaks_rule, 1, expit(log_odds))
    if encoder:
        noise = sharpened(noise, [distances(encoder, tracked(corpus.read(), "pairs encoded", size))])
    if corpus.signals:
        noise = sharpened(noise, corpus.signals)
    # Round as the table does, so that its scores agree with its verdicts.
    noise = noise.astype(np.float64).round(6)
    spared = np.isin(found.fingerprints, trusted)
    keep = ~breaks_rule & (spared | (noise < settings.cut))
    sound_source &= ~breaks_rule | (found.rules == Reason.COPIED)
    suspicion[breaks_rule] = found.rules[breaks_rule]
    cautions = _cautions(suspicion[noise >= 0.5], size, int((~breaks_rule).sum()), judge)
    for caution in cautions:
        log.warning(f"{corpus.name}: {caution}")
    return Verdicts(
        corpus.name, corpus.trusted, settings.cut, noise, keep, spared, sound_source, suspicion, slips, cautions
    )


def _cautions(faults: np.ndarray, pairs: int, judged: int, judge: Judge) -> list[str]:
    cautions = []
    if 2 * (faults == Reason.WRONG_LANGUAGE).sum() > pairs:
        cautions.append("Most pairs seem to be in a wrong language. Check the language codes and the sides' order.")
    if not judge.has_scores:
        cautions.append(
            f"Fewer than {SCORED_FROM} distinct pairs pass the rules and the language check. That is too few to "
            "learn from, so nothing else was checked and the estimate is unsure."
        )
    elif not judge.translations_stand_out:
        cautions.append(
            "The pairs match hardly better than sentences paired by chance. Either nearly all are misaligned, or "
            "there is too little to learn from. The estimate is unsure."
        )
    elif judged < SURE_FROM:
        cautions.append(f"With only {judged:,} pairs, the estimate is unsure. It needs about {SURE_FROM:,}.")
    return cautions
