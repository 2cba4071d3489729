"""`sgcl audit`: find the noise in text files."""

import functools
import os
from argparse import Namespace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from tabulate import tabulate

from sgcl.audit.auditing import audit
from sgcl.audit.outputs import output_files, write_audit
from sgcl.audit.verdicts import RawCorpus, Reason, Verdicts
from sgcl.config.audit import Audit
from sgcl.config.corpus import Corpus
from sgcl.config.data import Language
from sgcl.corpus.reading import read_corpus
from sgcl.errors import UserError, suggestion


def main(arguments: Namespace) -> int:
    if len(arguments.inputs) % 2:
        raise UserError(f"Give a source file and a target file for each corpus. {arguments.inputs[-1]} has no partner.")
    if not (arguments.languages and arguments.out):
        raise UserError("Give the languages and a folder for the results, as in: --languages en de --out audit")
    if arguments.threads is not None and arguments.threads < 1:
        raise UserError("--threads must be at least 1.")
    languages = _language(arguments.languages[0]), _language(arguments.languages[1])
    try:
        given = {key: value for key in ("cut", "encoder", "sample", "seed") if (value := getattr(arguments, key))}
        settings = Audit.model_validate(given | dict.fromkeys(arguments.skip, False))
        corpora = _corpora(arguments, languages)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"--{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}.") from None
    outputs = output_files(arguments.out, languages)
    _check_files(list(map(Path, arguments.inputs)), outputs)
    verdicts = audit(corpora, languages, settings, arguments.threads or len(os.sched_getaffinity(0)))
    write_audit(arguments.out, corpora, verdicts, languages)
    print(_summary(verdicts), f"\nKept pairs: {outputs[-3]} and {outputs[-2]}\nExamples: {outputs[-1]}", sep="\n")
    return 0


def _language(code: str) -> str:
    try:
        return TypeAdapter(Language).validate_python(code)
    except ValidationError:
        raise UserError(f"--languages: '{code}' is no language code, such as en, deu or zh-Hans.") from None


def _corpora(arguments: Namespace, languages: tuple[str, str]) -> list[RawCorpus]:
    sources, targets, corpora = arguments.inputs[::2], arguments.inputs[1::2], {}
    for name in arguments.trusted:
        if Path(name) not in map(Path, sources):
            raise UserError(f"--trusted: {name} is none of the source files.{suggestion(name, sources)}")
    for source, target in zip(sources, targets, strict=True):
        if Path(source).resolve() == Path(target).resolve():
            raise UserError(f"{source} is given as both source and target.")
        name = source if sources.count(source) == 1 else f"{source} + {target}"
        # A spreadsheet would take such a name for a formula.
        name = f"./{name}" if name.startswith(("=", "+", "-", "@")) else name
        if name in corpora:
            raise UserError(f"{source} and {target} are given twice.")
        files = Corpus(source=source, target=[target], encoding=arguments.encoding)
        trusted = Path(source) in map(Path, arguments.trusted)
        corpora[name] = RawCorpus(name, functools.partial(read_corpus, files, *languages), trusted)
    return list(corpora.values())


def _check_files(inputs: list[Path], outputs: list[Path]) -> None:
    for file in inputs:
        if not file.exists():
            raise UserError(f"{file} does not exist.")
        if not file.is_file():
            raise UserError(f"{file} is a folder or a pipe. The audit needs a file, which it reads three times.")
        for output in outputs:
            if output.exists() and output.samefile(file):
                raise UserError(f"The audit would overwrite its input {file}. Choose another folder with --out.")
    if outputs[0].parent.is_file():
        raise UserError(f"--out: {outputs[0].parent} is a file. Give a folder.")
    # So that a folder that cannot be written is refused before the work, not after it.
    outputs[0].parent.mkdir(parents=True, exist_ok=True)
    if not os.access(outputs[0].parent, os.W_OK):
        raise UserError(f"--out: {outputs[0].parent} cannot be written.")


def _summary(verdicts: list[Verdicts]) -> str:
    rows = []
    for found in verdicts:
        dropped = found.dropped
        reasons = [f"{reason.label} {dropped[reason]:,}" for reason in Reason if dropped[reason]]
        reasons += [f"slipped stretches: {len(found.slips):,}"] * bool(found.slips)
        rows.append(
            [found.name, f"{len(found.noise):,}", f"{found.share:.1%}", f"{dropped.sum():,}", "\n".join(reasons)]
        )
    headings = ["corpus", "pairs", "estimated noise", "dropped", "reasons"]
    return tabulate(rows, headings, disable_numparse=True, colalign=["left", "right", "right", "right", "left"])
