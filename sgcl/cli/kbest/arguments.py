"""The options of `sgcl mert` and `sgcl rerank`. They stand apart so that `--help` imports nothing slow."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any


def _files(parser: Any, name: str, summary: str, required: bool = False) -> None:
    parser.add_argument(
        name, metavar="FILE", type=Path, nargs="+", action="extend", default=[], required=required, help=summary
    )


def _add_list_options(parser: ArgumentParser, required: bool) -> None:
    lists = parser.add_argument_group("the lists")
    _files(lists, "--nbest", "k-best lists in Moses' format, or from fairseq-generate; several are pooled", required)
    lists.add_argument(
        "--remove-bpe", nargs="?", const="subword-nmt", choices=["subword-nmt", "sentencepiece"], help="join subwords"
    )
    lists.add_argument("--detokenize", action="store_true", help="undo Moses' or Jieba's tokenization")
    lists.add_argument("--lang", metavar="CODE", default="en", help="the candidates' language (default: en)")
    lists.add_argument("--word-count", action="store_true", help="add the number of words as a feature")
    lists.add_argument(
        "--feature",
        metavar="NAME=FILE",
        action="append",
        default=[],
        help="add columns, from a line for each candidate",
    )
    lists.add_argument("--encoding", metavar="NAME", default="utf-8", help="the input's encoding (default: utf-8)")


def add_rerank_options(parser: ArgumentParser) -> None:
    parser.add_argument("--weights", metavar="FILE", type=Path, required=True, help="in any of Moses' formats")
    _add_list_options(parser, required=True)


def add_mert_options(parser: ArgumentParser) -> None:
    _files(parser, "--ref", "the references, a line for each sentence")
    parser.add_argument("--init", metavar="FILE", type=Path, help="starting weights (default: all equal)")
    parser.add_argument("--out", metavar="FILE", type=Path, required=True, help="where the tuned weights go")
    parser.add_argument("--json", action="store_true", help="print the outcome as JSON")
    _add_list_options(parser, required=False)

    goal = parser.add_argument_group("the goal")
    goal.add_argument("--metric", metavar="bleu|chrf|ter", type=str.lower, default="bleu", help="default: bleu")
    goal.add_argument("--tokenize", metavar="none|13a|intl|zh|char", type=str.lower, help="default: by --lang")
    goal.add_argument("--lowercase", action="store_true", help="score without regard to case")
    _files(goal, "--scores", "maximise the mean of these scores instead, from a line for each candidate")
    goal.add_argument("--lower-is-better", action="store_true", help="minimise --scores")

    search = parser.add_argument_group("the search")
    for name, default, summary in [
        ("--restarts", 20, "random starting points"),
        ("--random-directions", 0, "directions to try whenever no axis gains"),
        ("--bags", 0, "average the weights over so many bootstrap samples of the sentences"),
        ("--folds", 5, "folds of the cross-validation; 0 leaves it out"),
        ("--seed", 1, "the seed of all random choices"),
    ]:
        search.add_argument(name, metavar="N", type=int, default=default, help=f"{summary} (default: {default})")
    search.add_argument(
        "--threads", metavar="N", type=int, help="cores to use, which changes no result (default: up to 8)"
    )
    search.add_argument("--refinements", metavar="N", type=int, help="climbs after the restarts (default: up to 60)")
    search.add_argument("--fix", metavar="NAME[=VALUE]", action="append", default=[], help="keep a weight")
    search.add_argument("--bound", metavar="NAME=LOW:HIGH", action="append", default=[], help="limit a weight")

    loop = parser.add_argument_group("the outer loop")
    loop.add_argument(
        "--decoder",
        metavar="COMMAND",
        help="a shell command that reads {weights}, and writes lists to {nbest} or prints them",
    )
    loop.add_argument("--rounds", metavar="N", type=int, default=25, help="decode at most this often (default: 25)")
    loop.add_argument("--work", metavar="DIR", type=Path, help="keep each round's files here")
    loop.add_argument("--resume", action="store_true", help="use the rounds of an earlier run with the same model")
