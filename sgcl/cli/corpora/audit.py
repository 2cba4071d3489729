"""`sgcl audit`: find the noise in text files, or in an experiment's corpus."""

import functools
import os
from argparse import Namespace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from sgcl.audit.auditing import audit
from sgcl.audit.files import AuditFiles
from sgcl.audit.outputs import write_audit
from sgcl.audit.summary import summary
from sgcl.audit.verdicts import RawCorpus
from sgcl.config.audit import Audit
from sgcl.config.corpus import Corpus
from sgcl.config.data import Language
from sgcl.corpus.reading import read_corpus
from sgcl.errors import UserError, suggestion
from sgcl.runtime.ownership import own_outputs
from sgcl.runtime.parallel import available_cores


def main(arguments: Namespace) -> int:
    if len(arguments.inputs) == 1 and (_is_yaml(arguments.inputs[0]) or not (arguments.languages or arguments.out)):
        return _audit_experiment(arguments)
    if unused := [key for key in ("set", "results", "mirror") if getattr(arguments, key)]:
        raise UserError(f"--{unused[0]} goes with an experiment, and not with text files.")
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
    outputs = AuditFiles.in_folder(arguments.out, languages)
    _check_files(list(map(Path, arguments.inputs)), outputs)
    with own_outputs(*outputs):
        verdicts = audit(corpora, languages, settings, arguments.threads or available_cores())
        write_audit(outputs, corpora, verdicts, languages)
    print(f"{summary(outputs.shares)}\n")
    print(f"Kept pairs: {outputs.kept_sources} and {outputs.kept_targets}\nExamples: {outputs.page}")
    return 0


def _audit_experiment(arguments: Namespace) -> int:
    from sgcl.cli.experiments import run

    # The next run would undo an audit with other settings than the experiment's.
    keys = {key: f"`audit.{key}`" for key in ("cut", "encoder", "sample", "seed")} | {"skip": "the section `audit`"}
    keys |= {key: f"a corpus's `{key}`" for key in ("trusted", "encoding")}
    keys |= {"languages": "`data.source` and `data.target`", "out": "--results"}
    for option, key in keys.items():
        if getattr(arguments, option):
            raise UserError(f"--{option} goes with text files. An experiment has {key} for this.")
    [experiment] = arguments.inputs
    if Path(experiment).is_file() and not _is_yaml(experiment):
        raise UserError(f"Give an experiment's YAML file, or a source file and a target file. {experiment} is neither.")
    given = {"experiment": experiment, "targets": ["audit"], "cores": arguments.threads}
    return run.main(Namespace(**vars(arguments), **given, profile="local", dry_run=False))


def _is_yaml(name: str) -> bool:
    return Path(name).suffix.lower() in (".yaml", ".yml", ".json")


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
        files = Corpus(source=source, target=[target], encoding=arguments.encoding or "utf-8")
        trusted = Path(source) in map(Path, arguments.trusted)
        corpora[name] = RawCorpus(name, functools.partial(read_corpus, files, *languages), trusted)
    return list(corpora.values())


def _check_files(inputs: list[Path], outputs: AuditFiles) -> None:
    for file in inputs:
        if not file.exists():
            raise UserError(f"{file} does not exist.")
        if not file.is_file():
            raise UserError(f"{file} is a folder or a pipe. The audit needs a file, which it reads three times.")
        for output in outputs:
            if output.exists() and output.samefile(file):
                raise UserError(f"The audit would overwrite its input {file}. Choose another folder with --out.")
    if (folder := outputs.page.parent).is_file():
        raise UserError(f"--out: {folder} is a file. Give a folder.")
    # Refuse a folder that cannot be written now, and not after all the work.
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise UserError(f"--out: {folder} cannot be written.")
