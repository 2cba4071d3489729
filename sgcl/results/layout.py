"""Where each file lies in a results folder. The paths are relative to it.

A scope is `seed-N`, or `all-seeds` for what no seed changes.
"""

from pathlib import Path, PurePath
from typing import NamedTuple

from sgcl.audit.files import AuditFiles

PROVENANCE, NOTICES = "provenance.json", "notices.txt"
MODELS, CHECKPOINTS, REPLACED, RECORDS, EXPORTS = "models", "checkpoints", "replaced", "records", "exports"
STORE, JOBS, AUTO = "store", ".jobs", "auto"
# These are receipts for what lies in the cache.
FETCHED, ENVIRONMENT, TRANSFORMERS_RECEIPT = "fetched", "fetched/environment.txt", "fetched/transformers.txt"
BINARIZED, LEXICON, MEMORY = "binarized", "features/lexical", "features/memory"
# The paper's guide and ranking have shorter paths than others.
VANILLA, RECOVERY, ALL_SEEDS = "vanilla", "recovery", "all-seeds"
REPORT_PAGE, REPORT_FILES, SWEEP = "report.html", "report", "sweep.tsv"
AUDIT_PAGE, AUDIT_SHARES, VERDICTS = "audit.html", "audit/shares.tsv", "audit/verdicts.npy"
# The untouched model of `model.start_from`.
START, START_WEIGHTS = "pretrained", "pretrained/weights"
PROTECTED, OVERLAP_LINES = "corpus/protected/sets.pairs", "overlap-lines.tsv"
CHOSEN_MERGES = f"{AUTO}/merges.txt"
# Beside a model's translations.
DECODING = "decoding.json"
TRUSTED = "tokenized/trusted-lines.npy"


class Run(NamedTuple):
    """One system with one seed."""

    system: str
    seed: int

    def __str__(self) -> str:
        return f"{self.system}, seed {self.seed}"

    @property
    def tried_system(self) -> str:
        """A trial of a sweep is named like `fixed@learning_rate-0.007`."""
        return self.system.partition("@")[0]

    @property
    def name(self) -> str:
        return f"{self.system}/{seed_scope(self.seed)}"

    @property
    def folder(self) -> str:
        """Holds the finished model, or MERT's tuned weights."""
        return self.name if self.system == "mert" else f"{MODELS}/{self.name}"

    @property
    def outcome(self) -> str:
        return self.file("weights.json" if self.system == "mert" else "training.json")

    @property
    def weights(self) -> str:
        return self.file("weights")

    @property
    def files(self) -> list[str]:
        """The outputs of a training that show it as finished."""
        return [self.weights, self.outcome, self.file("manifest.json")]

    @property
    def checkpoints(self) -> str:
        """Holds a folder for each training or tuning that was ever started."""
        return f"{CHECKPOINTS}/{self.name}"

    @property
    def replaced(self) -> str:
        """Holds a folder for each model that another has replaced."""
        return f"{REPLACED}/{self.folder}"

    def file(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def translation(self, set_name: str) -> str:
        return f"translations/{self.name}/{set_name}.txt"

    def sentence_scores(self, set_name: str, metric: str) -> str:
        """The file with each sentence's score by one of the user's own metrics."""
        return f"metrics/{metric}/{self.name}/{set_name}.txt"


def runs_in(folder: Path) -> list[Run]:
    """The runs that have a folder in `folder`, such as `models/`."""
    found = ((path.parent.name, path.name.removeprefix("seed-")) for path in folder.glob("*/seed-*"))
    return sorted(Run(system, int(seed)) for system, seed in found if seed.isdecimal())


def seed_scope(seed: int) -> str:
    return f"seed-{seed}"


def seed_of(scope: str) -> int:
    """Any seed will do for what no seed changes."""
    return 0 if scope == ALL_SEEDS else int(scope.removeprefix("seed-"))


def is_intermediate(path: str) -> bool:
    """Whether this is a large form of the text that users may delete, since it comes out the same again."""
    return path == BINARIZED or (path.startswith(("tokenized/", "bpe/")) and path.endswith(".pairs"))


def choice(system: str) -> str:
    return f"sweep/{system}/choice.json"


def trials(system: str) -> str:
    return f"sweep/{system}/trials.tsv"


def download(name: str) -> str:
    return f"fetched/downloads/{name}.json"


def corpus(set_name: str) -> str:
    return f"corpus/{set_name}.pairs"


def origins(set_name: str) -> str:
    return f"corpus/{set_name}.origins.tsv"


def audit_files(languages: tuple[str, str]) -> list[str]:
    """The main table and the page lie at the top of the results folder, and the other files in `audit/`."""
    files = AuditFiles.in_folder(Path("audit"), languages)
    return list(map(str, files._replace(verdicts=Path("audit.tsv"), page=Path(AUDIT_PAGE))))


def subwords(set_name: str) -> str:
    return f"bpe/{set_name}.pairs"


def codes(subword_model: str, side: str) -> str:
    """The file of one side's subword model: in a results folder, a model's folder and an exported one alike."""
    return f"bpe/codes.{side}.txt" if subword_model == "subword-nmt" else f"bpe/sentencepiece.{side}.model"


def both_codes(subword_model: str = "subword-nmt") -> list[str]:
    return [codes(subword_model, side) for side in ("source", "target")]


def start_dictionaries() -> list[str]:
    return [f"{START_WEIGHTS}/dict.{side}.txt" for side in ("source", "target")]


def distilled_shards(seed: int, shards: int) -> dict[str, str]:
    """The tuned combination's translations of the training set, by the names of their jobs."""
    names = (f"distillation/{seed_scope(seed)}/shard-{shard}-of-{shards}" for shard in range(1, shards + 1))
    return {name: f"{name}.pairs" for name in names}


def of_guide(guide: str, scope: str) -> str:
    """A guide's part of the paths below `decoded/`, and of the names of its jobs."""
    return scope if guide == VANILLA else f"{guide}/{scope}"


def early_weights(guide: str, scope: str) -> str:
    return f"guides/{guide}/{scope}/weights"


def guide_sources(guide: str) -> str:
    return f"guides/{guide}/sources.pairs"


def decoded(guide: str, scope: str, name: str) -> str:
    return f"decoded/{of_guide(guide, scope)}/{name}"


def decoding_job(shard: str) -> str:
    """The name of the job that writes this file."""
    return str(PurePath("decode", *PurePath(shard).parts[1:]).with_suffix(""))


def scores_folder(scoring: str, scope: str, guide: str) -> str:
    return f"{RECOVERY}/{scope}" if (scoring, guide) == (RECOVERY, VANILLA) else f"scores/{scoring}/{scope}"


def subsets(ranking: str, seed: int) -> str:
    return f"rankings/{ranking}/{seed_scope(seed)}/subsets.tsv"


def ranking_of(table: PurePath) -> tuple[str, int]:
    """The inverse of `subsets`."""
    return table.parts[-3], int(table.parts[-2].removeprefix("seed-"))
