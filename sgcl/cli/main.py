"""The `sgcl` command. A subcommand's module is imported only when it runs, which keeps `--help` quick."""

import argparse
import gc
import importlib
import logging
import os
import sys
from pathlib import Path

from sgcl import bundle
from sgcl.cli.corpora.arguments import add_audit_options
from sgcl.cli.kbest.arguments import add_mert_options, add_rerank_options
from sgcl.cli.models.arguments import (
    add_compare_options,
    add_export_options,
    add_prune_options,
    add_subwords_options,
    add_translate_options,
)
from sgcl.errors import UserError
from sgcl.runtime.logs import LevelFormatter
from sgcl.workflow.slurm.commands import is_configured, variables_without_slurm

_PACKAGE_OF = {
    **dict.fromkeys(["run", "status", "doctor", "pack", "init", "prune", "table"], "experiments"),
    **dict.fromkeys(["translate", "subwords", "export"], "models"),
    **dict.fromkeys(["score", "compare"], "scoring"),
    **dict.fromkeys(["mert", "rerank"], "kbest"),
    "audit": "corpora",
}


def add_experiment(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    parser.add_argument(
        "experiment",
        metavar="EXPERIMENT",
        nargs="?" if default else None,
        default=default,
        help=f"a YAML file, a results folder, or a preset: {', '.join(bundle.presets())}"
        + (f" (default: {default})" if default else ""),
    )
    parser.add_argument("--results", metavar="DIR", help="results go to DIR/<name> (default: results)")
    parser.add_argument("--mirror", metavar="DIR", help="look for downloads in this folder tree first")
    parser.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="change one setting, as in training.steps=500",
    )


def _add_place(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", metavar="local|slurm|DIR", default="local", help="where jobs run (default: local)")
    parser.add_argument("--cores", metavar="N", type=int, help="cores to use on this machine (default: all)")


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="sgcl",
        description="Audit a parallel corpus, train or fine-tune a translation model, and test a curriculum.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", epilog=epilog)
        # Several commands go on as `sgcl run`.
        own.set_defaults(verbose=False)
        return own

    run = command("run", "run an experiment, or go on with it", epilog="Options after `--` go to Snakemake.")
    add_experiment(run)
    run.add_argument("targets", metavar="TARGET", nargs="*", help=f"an output file, or: {', '.join(bundle.TARGETS)}")
    _add_place(run)
    run.add_argument("-n", "--dry-run", action="store_true", help="show what would run, and why")
    run.add_argument("-v", "--verbose", action="store_true", help="show Snakemake's output, or each job of a dry run")

    add_experiment(command("status", "show which jobs are done, running, interrupted, failed, stale or waiting"))

    doctor = command(
        "doctor", "check the corpus and the machine before a long run, and estimate its time and disk space"
    )
    add_experiment(doctor, default="demo")
    _add_place(doctor)

    pack = command("pack", "gather the downloads and the model environment for a site without internet")
    add_experiment(pack)
    pack.add_argument("folder", metavar="FOLDER", type=Path, help="what --mirror takes on that site")

    init = command("init", "write a commented experiment for your own corpus")
    init.add_argument("file", metavar="FILE", type=Path)

    add_audit_options(command("audit", "find the noise in a corpus, and write the pairs that are worth keeping"))
    add_translate_options(command("translate", "translate text, PO and XLIFF files, or the lines of standard input"))
    add_subwords_options(command("subwords", "cut the lines of standard input into subwords, or join them again"))
    add_export_options(command("export", "write a self-contained model folder, or the curriculum for other toolkits"))
    add_prune_options(command("prune", "free the space that no finished model and no unfinished training needs"))
    add_compare_options(command("compare", "score translations, and test them against a baseline"))

    table = command("table", "put several results folders into one table, with the settings in which they differ")
    table.add_argument("folders", metavar="RESULTS", nargs="+", type=Path, help="results folders, or a folder of them")
    table.add_argument(
        "--format", choices=["text", "tsv", "latex"], default="text", type=str.lower, help="default: text"
    )

    score = command("score", "print the recovery score of each line of a translation")
    score.add_argument("--hyp", metavar="FILE", type=Path, required=True, help="the translations")
    score.add_argument("--ref", metavar="FILE", type=Path, required=True, help="the references")
    score.add_argument(
        "--lang", metavar="CODE", default="en", help="their language, which matters for Chinese and the like"
    )
    score.add_argument(
        "--metric", choices=["bleu", "chrf", "ter"], default="bleu", type=str.lower, help="default: bleu"
    )
    score.add_argument("--encoding", metavar="NAME", default="utf-8", help="of both files (default: utf-8)")

    add_mert_options(command("mert", "tune the feature weights of k-best lists"))
    add_rerank_options(command("rerank", "print the best candidate of each sentence"))
    return parser, commands.choices


def main() -> int:
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    parser, commands = _parsers()
    if not words or words[0] not in commands:
        parser.parse_args(words or ["--help"])
    # Intermixed, so that targets may follow options.
    arguments = commands[words[0]].parse_intermixed_args(words[1:end])
    arguments.snakemake_options = words[end + 1 :]
    logger = logging.getLogger("sgcl")
    logger.addHandler(terminal := logging.StreamHandler())
    terminal.setFormatter(LevelFormatter())
    logger.setLevel(logging.INFO)
    # Imports make much that lives on, and looking through it for garbage would take a tenth of a command's start.
    gc.set_threshold(100_000)
    try:
        if not is_configured():
            os.environ.update(variables_without_slurm())
        return importlib.import_module(f"sgcl.cli.{_PACKAGE_OF[words[0]]}.{words[0]}").main(arguments)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
