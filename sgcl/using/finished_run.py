"""A results folder, read by what it says of itself. The experiment's file may have been edited since."""

import json
import logging
from pathlib import Path

from sgcl.config.evaluation import Evaluation
from sgcl.config.experiment import GUIDE_PREFIX, Experiment
from sgcl.config.mert import FEATURE_MODELS
from sgcl.config.text import Cleaning
from sgcl.corpus.pairs import format_pair, read_pairs
from sgcl.errors import UserError, suggestion
from sgcl.plan.plan import Plan
from sgcl.plan.provenance import stored_provenance
from sgcl.results.layout import Run
from sgcl.results.training_folder import IDENTITY, digest, validation_curve
from sgcl.runtime.tables import read_table
from sgcl.using.engine import Engine, Translate
from sgcl.using.text_form import TextForm

log = logging.getLogger(__name__)


class FinishedRun:
    def __init__(self, folder: Path) -> None:
        if not (provenance := stored_provenance(folder)):
            raise UserError(f"there are no results in {folder}. Run the experiment first, or give --results.")
        self.folder = folder
        self.plan = Plan(experiment=provenance["settings"], checksums=provenance["input_sha256"])

    @property
    def experiment(self) -> Experiment:
        """The settings of the latest run."""
        return self.plan.experiment

    def record(self, which: Run) -> Path:
        return self.folder / which.record

    def weights(self, which: Run) -> Path:
        if not (folder := self.record(which).with_name("weights")).is_dir():
            raise UserError(f"{which}, is not finished in {self.folder}. `sgcl run` goes on with it.")
        return folder

    def choose(self, system: str | None, seed: int | None) -> Run:
        """What is left open goes by validation, among the single models."""
        finished = self._finished()
        if not finished:
            raise UserError(f"no system is finished in {self.folder}. `sgcl status` shows how far the run is.")
        names = dict.fromkeys(one.system for one in finished)
        if system and not (named := [name for name in names if name.lower() == system.lower()]):
            raise UserError(f"{self.folder} has no finished system '{system}'.{suggestion(system, names)}")
        of_system = [one for one in finished if (one.system in named if system else one.system != "mert")]
        if not (fitting := [one for one in of_system if seed in (None, one.seed)]):
            seeds = ", ".join(map(str, sorted({one.seed for one in of_system})))
            raise UserError(f"{system or 'a system'} is finished for seed {seeds or 'none'}, but not for seed {seed}")
        latest = [one for one in fitting if one.system in self.experiment.systems_of(one.seed)]
        if len(fitting := latest or fitting) == 1:
            return fitting[0]
        scores, origin = self._validation_scores(fitting)
        best = max(fitting, key=scores.__getitem__)
        log.info(f"{best}, is the best of {len(fitting)} on validation: {scores[best]:.2f} BLEU in {origin}")
        return best

    def ranking(self, system: str | None, seed: int) -> Path:
        """The `subsets.tsv` that a system trains by. A ranking that no system uses goes by its own name."""
        name = (system or "recovery").lower()
        if system and (used := self.experiment.ranking_of(name)):
            name = used.name
        tables = {path.parts[-3]: path for path in sorted(self.folder.glob(f"rankings/*/seed-{seed}/subsets.tsv"))}
        if table := next((path for known, path in tables.items() if known.lower() == name.lower()), None):
            return table
        others = f" For --system, it has: {', '.join(tables)}." if tables else " The target `split` makes the rankings."
        raise UserError(f"{self.folder} has no ranking for '{system or name}' and seed {seed}.{others}")

    def text_form(self, which: Run) -> TextForm:
        """As the model was trained. The BPE codes lie outside its folder, so a later run may have replaced them."""
        self.weights(which)
        record = _read(self.record(which))
        basis, data = record["basis"], self.experiment.data
        longest = Cleaning(**basis["cleaning"]).max_subwords
        form = TextForm(source=data.source, target=data.target, text=basis["text"], max_subwords=longest)
        identity, valid = self.folder / record["checkpoints"] / IDENTITY, self.folder / "corpus/valid.pairs"
        if identity.exists() and valid.exists():
            fits = _read(identity)["validation_set"] == _digest_as_subwords(valid, form, self.folder)
        else:
            latest = self.plan.basis("vanilla")
            fits = all(basis.get(key) == latest.get(key) for key in ("data", "noise", "text", "cleaning", "bpe"))
        if not fits:
            raise UserError(
                f"{which}, was trained before the text steps in {self.folder} ran with other settings or data, so the "
                "BPE codes there may not be its own. Finish that run, or run the target `bpe` with the old settings."
            )
        return form

    def translator(self, which: Run, evaluation: Evaluation, engine: Engine) -> Translate:
        """Decodes as the rules `translate_set` and `translate_tuned` do."""
        if which.system == "mert":
            tuned = _read(self.record(which))
            if not tuned["falls_back"]:
                return self._tuned_translator(which, tuned["weights"], engine)
            which = which._replace(system=tuned["best_single_system"])
            log.info(f"no weights beat '{which.system}' on validation, so `mert` repeats that system's translations")
        form, pattern = self.text_form(which), "best-*.pt" if evaluation.checkpoints == "ensemble" else "average.pt"
        if not (checkpoints := sorted(self.weights(which).glob(pattern))):
            raise UserError(f"{self.weights(which)} has no {pattern}. Delete that folder, and `sgcl run` restores it.")
        engine.ask("load_checkpoints", checkpoints=checkpoints, beam=evaluation.beam)
        return engine.translator(form, self.folder)

    def _tuned_translator(self, which: Run, weights: dict[str, float], engine: Engine) -> Translate:
        # These bring in numba, which no other system needs.
        from sgcl.config.decoder_parts import DecoderParts
        from sgcl.mert import rerank
        from sgcl.mert.neural_decoder import as_lists

        parts = DecoderParts.model_validate_json(str(self.plan.decoder_parts(str(which.seed))))
        if set(parts.labels) != set(weights):
            raise UserError(f"{which}, was tuned for other features than the latest run's. Finish that run first.")
        models = [which._replace(system=name) for name in parts.checkpoints]
        form, *_ = [self.text_form(model) for model in models if model.system not in FEATURE_MODELS]
        if self._is_older(self.record(which), models):
            log.warning(f"{which}, is older than one of its models. `sgcl run` tunes it again.")
        parts.checkpoints = {
            model.system: self.weights(model) / parts.checkpoints[model.system].name for model in models
        }
        parts.lexicon, parts.text = parts.lexicon and self.folder / parts.lexicon, form.text
        engine.ask("load_tuned", parts=parts.model_dump_json(), weights=weights)
        encode, vector = form.encoder(self.folder), [weights[label] for label in parts.labels]
        return lambda lines: rerank(as_lists(engine.ask("search", sources=[*map(encode, lines)]), lines, parts), vector)

    def _finished(self) -> list[Run]:
        trained = [(path.parts[-3], path) for path in self.folder.glob("models/*/seed-*/training.json")]
        tuned = [("mert", path) for path in self.folder.glob("mert/seed-*/weights.json")]
        return sorted(
            Run(system, int(seed))
            for system, path in [*trained, *tuned]
            if (seed := path.parent.name.removeprefix("seed-")).isdecimal()
            and system not in FEATURE_MODELS
            and not system.startswith(GUIDE_PREFIX)
        )

    def _validation_scores(self, systems: list[Run]) -> tuple[dict[Run, float], str]:
        """All from one source, since greedy decoding scores below an ensemble."""
        table = self.folder / "validation.tsv"
        if table.exists() and not self._is_older(table, systems):
            scores = {Run(row["system"], int(row["seed"])): float(row["bleu"]) for row in read_table(table)}
            if scores.keys() >= set(systems):
                return scores, table.name

        def own_score(which: Run) -> float:
            if which.system == "mert":
                return _read(self.record(which))["bleu_after"]
            return max(bleu for _, bleu in validation_curve(self.record(which)))

        return {which: own_score(which) for which in systems}, "its own record"

    def _is_older(self, path: Path, systems: list[Run]) -> bool:
        records = filter(Path.exists, map(self.record, systems))
        return any(path.stat().st_mtime < record.stat().st_mtime for record in records)


def _digest_as_subwords(corpus: Path, form: TextForm, folder: Path) -> str:
    """What a training records of its validation set."""
    encode = form.encoder(folder)
    rows = (format_pair(pair._replace(source=encode(pair.source))) for pair in read_pairs(corpus))
    return digest((row.partition("\t")[2] + "\n").encode() for row in rows)


def _read(path: Path) -> dict:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error})") from error
