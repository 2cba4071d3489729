"""The options of the commands for finished work. They stand apart so that `--help` imports nothing slow."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path


def _share(text: str) -> float:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share < 1:
        raise ArgumentTypeError(f"expected a share of at least 0 and below 100%, such as 10% or 0.1, but got '{text}'")
    return share


def _add_choice_of_system(parser: ArgumentParser, experiment: str) -> None:
    _add_experiment(parser, experiment)
    parser.add_argument("--system", metavar="NAME", help="default: the best single model on validation")
    parser.add_argument("--seed", metavar="N", type=int, help="default: the best on validation")


def _add_experiment(parser: ArgumentParser, experiment: str) -> None:
    parser.add_argument("experiment", metavar="EXPERIMENT", help=experiment)
    parser.add_argument("--results", metavar="DIR", help="results lie in DIR/<name> (default: results)")
    parser.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="change a setting of `machine` or `evaluation`, as in machine.threads=8",
    )


def add_translate_options(parser: ArgumentParser) -> None:
    _add_choice_of_system(parser, "a YAML file, a preset, a results folder, or one model's folder")
    parser.add_argument(
        "--input", metavar="PATH", help="a text, PO or XLIFF file, or a folder (default: standard input)"
    )
    parser.add_argument("--output", metavar="PATH", help="a new file or folder (default: standard output)")
    parser.add_argument("--glossary", metavar="FILE", help="terms and their translations, in any corpus format")
    parser.add_argument(
        "--protect", metavar="REGEX", action="append", default=[], help="keep its matches as they are; may be repeated"
    )
    parser.add_argument("--jsonl", action="store_true", help="write each line's text, confidence and flags as JSON")
    _add_input_options(parser)


def _add_input_options(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", metavar="NAME", default="utf-8", help="the input's encoding (default: utf-8)")
    parser.add_argument("--tag", metavar="NAME", help="put this training corpus's `tag` before each source")


def add_subwords_options(parser: ArgumentParser) -> None:
    _add_experiment(parser, "a YAML file, a preset, a results folder, or one model's folder")
    parser.add_argument(
        "--side",
        choices=["source", "target"],
        default="source",
        type=str.lower,
        help="the language of the lines (default: source)",
    )
    parser.add_argument("--undo", action="store_true", help="join subwords into raw text")
    _add_input_options(parser)


def add_export_options(parser: ArgumentParser) -> None:
    _add_choice_of_system(parser, "a YAML file, a preset or a results folder")
    parser.add_argument(
        "--format",
        choices=["model", "transformers", "tsv", "subsets", "filtered", "opustrainer", "cleaned"],
        default="model",
        type=str.lower,
        help="a model folder (the default), one that transformers loads, the scored pairs, each subset as plain files, "
        "the corpus without its worst share, OpusTrainer's data sets and stages, or the pairs that cleaning and the "
        "audit keep. "
        "A ranking is that of --system, by default recovery, for the first seed",
    )
    parser.add_argument(
        "--drop",
        metavar="SHARE",
        type=_share,
        help="what `filtered` leaves out (default: curriculum.filter.drop, 10%%)",
    )
    parser.add_argument("--out", metavar="PATH", type=Path, help="a new name (default: under exports/ in the results)")


def add_prune_options(parser: ArgumentParser) -> None:
    _add_experiment(parser, "a YAML file, a preset or a results folder")
    parser.add_argument("--replaced", action="store_true", help="also remove the models that newer ones have replaced")
    parser.add_argument("-n", "--dry-run", action="store_true", help="say how much it would free, and remove nothing")


def add_compare_options(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="BASELINE", type=Path, help="the translations to test the others against")
    parser.add_argument("systems", metavar="SYSTEM", type=Path, nargs="*", default=[], help="other translations")
    parser.add_argument(
        "--ref", metavar="FILE", type=Path, action="append", required=True, help="the references; may be repeated"
    )
    parser.add_argument("--lang", metavar="CODE", help="their language, which matters for Chinese and the like")
    parser.add_argument("--lowercase", action="store_true", help="score without regard to case")
    parser.add_argument("--encoding", metavar="NAME", default="utf-8", help="the files' encoding (default: utf-8)")
    parser.add_argument("--json", action="store_true", help="print the rows as JSON")
