"""The figures of Zhou et al. 2021 beside ours, where the languages and a test set are the paper's."""

import re
from collections.abc import Callable, Sequence
from statistics import mean

from sacrebleu.metrics import BLEU

from sgcl.config.text import Text
from sgcl.corpus.tokenization.tokenizer import tokenizer
from sgcl.metrics.scorer import reference_streams
from sgcl.report.parts import Column, Section, Table
from sgcl.report.results import Results

_PAPER = {
    ("en", "de", "newstest2014"): {"vanilla": 27.63, "fixed": 28.16, "dynamic": 28.62},
    ("en", "de", "newstest2016"): {"vanilla": 33.03, "fixed": 33.55, "dynamic": 34.07},
    ("zh", "en", "newstest2017"): {"vanilla": 23.78, "fixed": 24.65, "dynamic": 25.34},
}
# What the paper quotes from its rivals, who used other codebases and had another vanilla.
_QUOTED = {
    "newstest2014": {"vanilla": 27.30, "competence": 28.19, "norm": 28.81},
    "newstest2016": {"vanilla": 32.76, "competence": 32.84, "uncertainty": 33.93},
    "newstest2017": {"vanilla": 23.69, "competence": 24.30, "norm": 25.25, "uncertainty": 25.02},
}
_COLUMNS = [
    Column("test_set", "Test set"),
    Column("system", "System"),
    Column("paper", "Paper", ".2f"),
    Column("sacrebleu", "sacreBLEU", ".2f"),
    Column("tokenized", "Tokenized", ".2f"),
    Column("compound_split", "Comp.-split", ".2f"),
    Column("paper_gain", "Paper's gain", "+.2f"),
    Column("tokenized_gain", "Our gain", "+.2f"),
]


def section(results: Results) -> Section | None:
    data, rows = results.experiment.data, []
    for name in results.test_pairs:
        if published := _PAPER.get((data.source, data.target, name)):
            quoted = {system: bleu for system, bleu in _QUOTED[name].items() if system in results.experiment.curricula}
            rows += _rows(results, name, published | quoted)
    if not rows:
        return None
    note = (
        "Ours are means over seeds. Tokenized BLEU is on Moses' tokens, and compound-split BLEU also splits them at "
        "hyphens. Gains are over the vanilla, ours in tokenized BLEU. Systems other than fixed and dynamic are "
        "quoted by the paper from other codebases, and their gains are over the baseline that it quotes with them."
    )
    steps = results.recipes.get("vanilla", results.experiment).training.steps
    text = (
        "Zhou et al. 2021 do not name their BLEU variant. Tokenized BLEU was usual then, and for English to German "
        "often compound-split. The figures compare only if corpus, model and budget are those of the WMT preset: the "
        f"paper trained Transformer Base for 300,000 steps, and this experiment {steps:,}."
    )
    return Section("Beside the paper", [text, Table("paper", "The paper's BLEU and ours", _COLUMNS, rows, note)])


def _rows(results: Results, name: str, published: dict[str, float]) -> list[dict]:
    experiment, summary = results.experiment, results.summary
    words = tokenizer(experiment.data.target, Text(lowercase=experiment.text.lowercase))
    references = [[words(text) for text in texts] for texts in results.references(name)]
    runs = [run for run in results.translated[name] if run.system in published]
    hypotheses = {run: list(map(words, results.translation(run, name))) for run in runs}
    tokenized, split = (
        {run: _bleu(hypotheses[run], references, form) for run in runs} for form in (str, split_compounds)
    )
    rows = []
    for system, bleu in published.items():
        row: dict = {"test_set": name, "system": system, "paper": bleu}
        if own := [run for run in runs if run.system == system]:
            row["sacrebleu"] = summary.loc[(summary["test_set"] == name) & (summary["system"] == system), "bleu"].mean()
            row |= {"tokenized": mean(map(tokenized.__getitem__, own)), "compound_split": mean(split[r] for r in own)}
        if system != "vanilla":
            pairs = [(run, run._replace(system="vanilla")) for run in own]
            gains = [tokenized[run] - tokenized[vanilla] for run, vanilla in pairs if vanilla in tokenized]
            baseline = (_QUOTED[name] if system in _QUOTED[name] else published)["vanilla"]
            row |= {"paper_gain": bleu - baseline, "tokenized_gain": mean(gains) if gains else None}
        rows.append(row)
    return rows


def split_compounds(words: str) -> str:
    """The usual convention for English to German, in which each part of a compound can match."""
    return re.sub(r"(\S)-(\S)", r"\1 ##AT##-##AT## \2", words)


def _bleu(hypotheses: list[str], references: Sequence[Sequence[str]], form: Callable[[str], str]) -> float:
    streams = reference_streams([list(map(form, texts)) for texts in references])
    return BLEU(tokenize="none", force=True).corpus_score(list(map(form, hypotheses)), streams).score
