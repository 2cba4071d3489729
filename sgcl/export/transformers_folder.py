"""A finished model as a folder for transformers, with a model card."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tabulate import tabulate

from sgcl.config.evaluation import Evaluation
from sgcl.config.machine import Machine
from sgcl.config.start import is_on_hub
from sgcl.errors import UserError
from sgcl.export.scores import Decoder, choose_decoder, scorable_sets, scored_by
from sgcl.languages import primary_code
from sgcl.pretrained.checkpoint_settings import architecture_of
from sgcl.results.layout import Run
from sgcl.results.models import TRANSFORMERS
from sgcl.runtime.atomic import atomic_write, read_json, write_lines
from sgcl.runtime.model_process import ModelProcess
from sgcl.runtime.tables import read_table
from sgcl.translate.exported_model import Score
from sgcl.translate.finished_model import FinishedModel
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.lines import BareTranslator
from sgcl.translate.searches import Checkpoints, nearest_engine

_EXAMPLE = """\
```python
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer, model = AutoTokenizer.from_pretrained(FOLDER), AutoModelForSeq2SeqLM.from_pretrained(FOLDER)
inputs = tokenizer([{sentence}], return_tensors="pt", padding=True)
print(tokenizer.batch_decode(model.generate(**inputs), skip_special_tokens=True))
```"""


def export_for_transformers(
    run: FinishedRun, which: Run, evaluation: Evaluation, machine: Machine, target: Path
) -> tuple[Decoder, dict[str, Score]]:
    """Also returns the scores of whole lines, which transformers neither splits into sentences nor protects."""
    model, process = run.model(which), ModelProcess.here(machine)
    form = model.text.form
    if reasons := _obstacles(model):
        raise UserError(f"transformers cannot express {which}: {'; '.join(reasons)}. `--format model` exports it.")
    with process, nearest_engine(process) as engine, atomic_write(target) as folder:
        chosen, _ = choose_decoder(run, which, evaluation, engine)
        folder.mkdir()
        places = {"checkpoint": chosen.checkpoint, "root": model.text.root, "cache": machine.cache_folder}
        options = {
            "languages": [form.source, form.target],
            "beam": chosen.beam,
            "decoding": chosen.decoding.model_dump(),
        }
        # Importing transformers takes as long as scoring does.
        with ThreadPoolExecutor() as meanwhile:
            exporting = meanwhile.submit(process.ask, "export_for_transformers", **places, **options, folder=folder)
            # CTranslate2 finds nearly the same translations, many times as fast.
            exact = chosen.decoding.model_copy(update={"precisions": {}})
            search = Checkpoints([chosen.checkpoint], chosen.beam).search(exact, engine)
            sets = scorable_sets(run, model)
            scores = {name: scored_by(search, pairs, model.text, BareTranslator) for name, pairs in sets.items()}
        card = _card(run, which, model, exporting.result(), chosen.beam, scores)
        write_lines(folder / "README.md", ["\n\n".join(card)])
    return chosen, scores


def _obstacles(model: FinishedModel) -> list[str]:
    if (model.text.root / TRANSFORMERS).is_dir():
        return []
    text, options = model.text.form.text, architecture_of(model.weights / "best-1.pt")
    unusual = ("encoder_learned_pos", "layernorm_embedding", "no_decoder_final_norm")
    tests = {
        "no tokenizer cuts words as Moses and subword-nmt do (train with `bpe.model: sentencepiece`)": text.pieces,
        "its layers normalise last, with fairseq's positions (train with `model.pre_norm: true`)": options.get(
            "encoder_normalize_before"
        ),
        "its languages do not share their embeddings (train with `bpe.vocabulary: joint`)": options.get(
            "share_all_embeddings"
        ),
        "its activation is neither ReLU nor GELU": options.get("activation_fn") in ("relu", "gelu"),
        **{f"it was trained with --{key.replace('_', '-')}": not options.get(key) for key in unusual},
        **{
            f"a tokenizer cannot follow `text.{key}`": not getattr(text, key)
            for key in ("lowercase", "normalize_punctuation", "remove_chinese_spaces")
        },
    }
    return [reason for reason, passes in tests.items() if not passes]


def _card(
    run: FinishedRun, which: Run, model: FinishedModel, prefix: str, beam: int, scores: dict[str, Score]
) -> list[str]:
    """The paragraphs of the model card. Cards get published, so it names files without their folders."""
    form, is_fresh, start = model.text.form, run.freshness.is_fresh(which.outcome), run.experiment.model.start_from
    origin = start and is_fresh and (start.path.partition("@")[0] if is_on_hub(start.path) else Path(start.path).name)
    header = {"language": [primary_code(form.source), primary_code(form.target)], "library_name": "transformers"}
    header |= {"pipeline_tag": "translation", **({"base_model": origin} if start and origin and "/" in origin else {})}
    marks = [f"Each source must begin with `{prefix}`."] * bool(prefix)
    marks += [
        f"A source may begin with `<tag:{tag}>`, as those of one training corpus did." for tag in model.text.tags()
    ]
    rows = [[f"`{name}`", f"{one.bleu:.2f}", f"{one.chrf:.2f}", f"`{one.signature}`"] for name, one in scores.items()]
    rows = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    return [
        "\n".join(["---", *(f"{key}: {json.dumps(value)}" for key, value in header.items()), "---"]),
        f"# Translation from `{form.source}` to `{form.target}`",
        f"This is the system `{which.system}`, seed {which.seed}, of the sgcl experiment `{run.experiment.name}`."
        + (f" It was fine-tuned from {json.dumps(origin)}, whose licence applies to it too." if origin else ""),
        " ".join(["It translates one sentence at a time.", *marks]),
        _EXAMPLE.format(sentence=json.dumps(f"{prefix} A sentence.".strip())),
        "## Scores",
        f"CTranslate2 gave these with the same weights and search, at beam {beam}."
        if rows
        else "The results held no test set.",
        *[tabulate(rows, ["Test set", "BLEU", "chrF", "sacreBLEU"], "github", disable_numparse=True)] * bool(rows),
        "## Data and settings",
        *(_training(run, which) if is_fresh else ["The experiment has changed since this model was trained."]),
    ]


def _training(run: FinishedRun, which: Run) -> list[str]:
    experiment, recipe = run.experiment, run.recipe(which.system)
    cleaning = read_table(run.folder / "cleaning.tsv") if run.freshness.is_fresh("cleaning.tsv") else []
    counts = {row["step"]: f"{int(row['pairs']):,}" for row in cleaning}
    settings = {
        "train": [
            corpus.relocated(lambda place: Path(place).name).non_default_values() for corpus in experiment.data.train
        ],
        "cleaning": experiment.cleaning.non_default_values(),
        "model": recipe.model.model_dump(exclude={"start_from"}),
        "training": recipe.training.model_dump(),
        "ranking": recipe.ranking,
        "schedule": recipe.schedule.non_default_values(),
    }
    steps = read_json(run.folder / which.outcome)["steps"]
    kept = f"Cleaning kept {counts['kept']} of {counts['read']} training pairs. " if counts else ""
    lines = (f"    {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items() if value)
    return [f"{kept}The training took {steps:,} steps.", "\n".join(lines)]
