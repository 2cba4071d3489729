"""Where the workflow's own files lie: inside an installed package, or beside the package in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
SNAKEFILE, RULES = ROOT / "Snakefile", ROOT / "rules"
PROFILES = ROOT / "config" / "profiles"
TARGETS = (
    *("fetch", "download", "tokenize", "bpe", "data", "audit", "dropped", "vanilla", "decode", "recovery"),
    *("split", "curriculum", "mert", "evaluate", "report", "all"),
)


def presets() -> dict[str, Path]:
    return {file.stem: file for file in sorted((ROOT / "config").glob("*.yaml"))}


def transformers_requirements() -> Path:
    return ROOT / "envs" / "transformers.txt"


def environment_definition(cuda: bool) -> Path:
    return ROOT / "envs" / ("fairseq-cuda.yaml" if cuda else "fairseq.yaml")
