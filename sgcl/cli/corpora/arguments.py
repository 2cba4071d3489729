"""The options of `sgcl audit`, apart from the command so that `--help` imports nothing slow."""

from argparse import ArgumentParser
from pathlib import Path


def add_audit_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", metavar="PATH", nargs="+", help="files, folders, wildcards or pairs of sides; or one experiment")
    add("--languages", metavar=("SOURCE", "TARGET"), nargs=2, help="the two language codes, such as: en de")
    add("--out", metavar="DIR", type=Path, help="the folder for the tables, the kept pairs and the page")
    add("--cut", metavar="P", help="drop a pair that is at least this likely to be noise (default: 0.5)")
    add("--trusted", metavar="PATH", action="append", default=[], help="drop pairs of this corpus only by the rules")
    checks = ["language", "markup", "differences", "duplicates"]
    add("--skip", choices=checks, action="append", default=[], help="leave out this check; may be repeated")
    add("--encoder", metavar="NAME_OR_FOLDER", help="also ask an encoder, such as sentence-transformers/LaBSE")
    add("--sample", metavar="N", help="learn from at most this many pairs (default: 100000)")
    add("--seed", metavar="N", help="the seed of the noise that the audit makes up to learn from (default: 1)")
    add("--encoding", metavar="NAME", help="the encoding of all files (default: utf-8)")
    add("--threads", metavar="N", type=int, help="cores to use (default: all)")
    add("--results", metavar="DIR", help="for an experiment: results go to DIR/<name> (default: results)")
    add("--mirror", metavar="DIR", help="look for downloads and the encoder in this folder tree first")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="for an experiment: change one setting")
