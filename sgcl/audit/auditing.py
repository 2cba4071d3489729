"""The audit from start to end. It reads each corpus in passes, and holds only a sample of its text."""

import logging
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from sgcl.audit.encoder import Embed, with_encoder
from sgcl.audit.judge import Judge, Scores
from sgcl.audit.survey import Survey, repeats, rivals, survey, texts_of
from sgcl.audit.verdicts import SCORED_FROM, SURE_FROM, RawCorpus, Reason, Verdicts
from sgcl.config.audit import Audit
from sgcl.corpus.cleaning.misalignment import find_slips
from sgcl.corpus.origins import Part
from sgcl.curriculum.evidence import sharpened
from sgcl.errors import UserError
from sgcl.runtime.parallel import map_chunks

log = logging.getLogger(__name__)
_LOG_ODDS_OF_A_SLIP = 2.0
# So many numbers are taken to be put in words in any corpus.
_SPELT_OUT = 20


def audit(
    corpora: Sequence[RawCorpus],
    languages: tuple[str, str],
    settings: Audit,
    threads: int = 1,
    embed: Embed | None = None,
) -> list[Verdicts]:
    """Each corpus is judged by itself, so that it never fares worse for its neighbours. `threads` change nothing."""
    surveys = [survey(corpus, settings.sample) for corpus in corpora]
    # Only a pair's first copy is kept, here as in cleaning. So that copy is spared if a trusted corpus has another.
    vouched = [one.fingerprints for corpus, one in zip(corpora, surveys, strict=True) if corpus.trusted]
    trusted = np.concatenate([np.empty(0, np.int64), *vouched])
    return [
        _verdicts(corpus, one, is_repeat, np.isin(one.fingerprints, trusted), languages, settings, threads, embed)
        for corpus, one, is_repeat in zip(corpora, surveys, repeats(surveys), strict=True)
    ]


def _verdicts(
    corpus: RawCorpus,
    found: Survey,
    is_repeat: np.ndarray,
    spared: np.ndarray,
    languages: tuple[str, str],
    settings: Audit,
    threads: int,
    embed: Embed | None,
) -> Verdicts:
    log.info(f"learning from {len(found.sample):,} pairs of {corpus.name}")
    size, judge = len(found.lines), Judge(found.sample, languages, settings, corpus.name, threads)
    parts = list(map_chunks(judge.score, texts_of(corpus, "scored", size), threads, size=2000))
    if sum(len(part.log_odds) for part in parts) != size:
        raise UserError(f"{corpus.name} changed while it was being audited.")
    scores = Scores(*map(np.concatenate, zip(*parts, strict=True)))
    log_odds, suspicion, breaks_rule = scores.log_odds, scores.suspicion, scores.broken_rule != Reason.NONE
    slips = find_slips(found.lengths, log_odds * judge.translations_stand_out) if judge.has_scores else []
    for slip in slips:
        stretch = slice(slip.first, slip.last + 1)
        log_odds[stretch] = np.logaddexp(log_odds[stretch], _LOG_ODDS_OF_A_SLIP)
        suspicion[stretch] = Reason.MISALIGNED
    _weigh_lone_numbers(scores)
    noise = np.where(breaks_rule, 1, expit(log_odds))
    cautions = []
    if embed and (sharper := with_encoder(corpus, found, scores, noise, embed, settings.encoded_pairs)) is not None:
        noise = sharper
    elif embed:
        cautions.append("The encoder does not know these languages, or there are too few pairs. It was not used.")
    if corpus.signals:
        noise = sharpened(noise, corpus.signals)
    # Round as the table does, so that its scores agree with its verdicts.
    noise = noise.astype(np.float64).round(6)
    is_duplicate = is_repeat & settings.duplicates
    keep = ~breaks_rule & ~is_duplicate & (spared | (noise < settings.cut))
    # Numbers or code also differ where the sides have nothing to do with each other.
    is_unrelated = (scores.broken_rule >= Reason.NUMBERS_DIFFER) & (suspicion == Reason.MISALIGNED) & (log_odds > 3)
    suspicion = np.where(breaks_rule & ~is_unrelated, scores.broken_rule, suspicion)
    suspicion[is_duplicate] = Reason.DUPLICATE
    cautions += _cautions(suspicion[noise >= 0.5], size, int((~breaks_rule & ~is_repeat).sum()), judge)
    for caution in cautions:
        log.warning(f"{corpus.name}: {caution}")
    return Verdicts(
        corpus=corpus,
        cut=settings.cut,
        parts=list(corpus.parts) or [Part(corpus.name, 0)],
        lines=found.lines,
        characters=int(found.lengths.sum()),
        noise=noise,
        keep=keep,
        spared=spared,
        sound_source=scores.sound_source & ~is_duplicate & (~breaks_rule | (scores.broken_rule >= Reason.COPIED)),
        suspicion=suspicion,
        has_difference=scores.has_difference & ~is_unrelated & ~is_duplicate,
        differences=lambda texts: judge.rules.inspect(texts).differences,
        rival=rivals(scores.wordings, keep),
        slips=slips,
        cautions=cautions,
        had_encoder=embed is not None,
    )


def _weigh_lone_numbers(scores: Scores) -> None:
    """A number that only one side has may be put in words. The more numbers conflict, the less likely that is."""
    conflicts = scores.broken_rule == Reason.NUMBERS_DIFFER
    lone = scores.has_lone_number & (scores.broken_rule == Reason.NONE)
    log_odds = np.log((conflicts.sum() + 0.1) / (lone.sum() + _SPELT_OUT))
    scores.suspicion[lone & (scores.log_odds < log_odds)] = Reason.NUMBERS_DIFFER
    scores.log_odds[lone] = np.logaddexp(scores.log_odds[lone], log_odds)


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
