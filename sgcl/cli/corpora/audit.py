"""`sgcl audit`: find the noise in corpus files, or in an experiment's corpus."""

import functools
import os
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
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
from sgcl.config.machine import Machine
from sgcl.corpus.origins import Part
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading import read_corpus
from sgcl.corpus.reading.paths import corpora_of_paths
from sgcl.errors import UserError, suggestion
from sgcl.pretrained.sentence_encoders import started_encoder
from sgcl.runtime.gpus import visible_gpus
from sgcl.runtime.model_environment import interpreter_for, unpack_portable_files
from sgcl.runtime.ownership import own_outputs
from sgcl.runtime.parallel import available_cores

# So many files of one format are what a shell's wildcard found. Each alone would be too little to learn from.
_MANY_FILES = 5


def main(arguments: Namespace) -> int:
    is_yaml = Path(arguments.inputs[0]).suffix.lower() in (".yaml", ".yml")
    if len(arguments.inputs) == 1 and (is_yaml or not (arguments.languages or arguments.out)):
        return _audit_experiment(arguments)
    if unused := [key for key in ("set", "results") if getattr(arguments, key)]:
        raise UserError(f"--{unused[0]} goes with an experiment, and not with corpus files.")
    if not (arguments.languages and arguments.out):
        raise UserError("Give the languages and a folder for the results, as in: --languages en de --out audit")
    if arguments.threads is not None and arguments.threads < 1:
        raise UserError("--threads must be at least 1.")
    languages = _language(arguments.languages[0]), _language(arguments.languages[1])
    try:
        given = {key: value for key in ("cut", "encoder", "sample", "seed") if (value := getattr(arguments, key))}
        if arguments.encoder and Path(arguments.encoder).is_dir():
            given["encoder"] = str(Path(arguments.encoder).absolute())
        settings = Audit.model_validate(given | dict.fromkeys(arguments.skip, False))
        _refuse_pipes(arguments.inputs)
        given_corpora = corpora_of_paths(arguments.inputs, languages, arguments.encoding or "utf-8")
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"--{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}.") from None
    outputs = AuditFiles.in_folder(arguments.out, languages)
    _check_files([Path(file) for corpus in given_corpora for file in corpus.files_on_disk], outputs)
    corpora = _raw_corpora(given_corpora, list(map(Path, arguments.trusted)), languages)
    threads, machine = arguments.threads or available_cores(), _machine(settings, arguments.mirror)
    with own_outputs(*outputs), started_encoder(settings, machine, machine.gpus, threads) as embed:
        verdicts = audit(corpora, languages, settings, threads, embed)
        write_audit(outputs, verdicts, languages)
    print(f"{summary(outputs.shares)}\n")
    print(f"Kept pairs: {outputs.kept_sources} and {outputs.kept_targets}\nWhat to mend, and examples: {outputs.page}")
    return 0


def _audit_experiment(arguments: Namespace) -> int:
    from sgcl.cli.experiments import run

    # The next run would undo an audit with other settings than the experiment's.
    keys = {key: f"`audit.{key}`" for key in ("cut", "encoder", "sample", "seed")} | {"skip": "the section `audit`"}
    keys |= {key: f"a corpus's `{key}`" for key in ("trusted", "encoding")}
    keys |= {"languages": "`data.source` and `data.target`", "out": "--results"}
    for option, key in keys.items():
        if getattr(arguments, option):
            raise UserError(f"--{option} goes with corpus files. An experiment has {key} for this.")
    [experiment] = arguments.inputs
    if Path(experiment).is_file() and Path(experiment).suffix.lower() not in (".yaml", ".yml", ".json"):
        raise UserError(f"{experiment} is no experiment. To audit it as a corpus, add: --languages en de --out audit")
    given = {"experiment": experiment, "targets": ["audit"], "cores": arguments.threads}
    return run.main(Namespace(**vars(arguments), **given, profile="local", dry_run=False))


def _machine(settings: Audit, mirror: str | None) -> Machine:
    """The encoder takes a GPU if there is one. Without internet, it comes from a pack, with its environment."""
    machine = Machine(gpus=int(bool(settings.encoder and visible_gpus())))
    if settings.encoder and mirror:
        unpack_portable_files(Path(mirror), machine.cache_folder)
        interpreter_for(machine, mirror=Path(mirror))
    return machine


def _language(code: str) -> str:
    try:
        return TypeAdapter(Language).validate_python(code)
    except ValidationError:
        raise UserError(f"--languages: '{code}' is no language code, such as en, deu or zh-Hans.") from None


def _raw_corpora(corpora: list[Corpus], trusted: list[Path], languages: tuple[str, str]) -> list[RawCorpus]:
    paths = [Path(corpus.file or str(corpus.source)) for corpus in corpora]
    for path in set(trusted) - set(paths):
        raise UserError(f"--trusted: {path} is none of the source files.{suggestion(str(path), list(map(str, paths)))}")
    given = Counter((str(path), *one.target) for one, path in zip(corpora, paths, strict=True))
    if twice := [files for files, count in given.items() if count > 1]:
        raise UserError(f"{' with '.join(twice[0])} is given twice.")
    kinds = [one.file and (path.suffix.lower(), path in trusted) for one, path in zip(corpora, paths, strict=True)]
    groups, counts = defaultdict(list), Counter(kinds)
    for number, kind in enumerate(kinds):
        groups[kind if kind and counts[kind] >= _MANY_FILES else number].append(number)
    raw = []
    for first, *more in groups.values():
        name, parts = str(paths[first]), list[Part]()
        name += f" + {corpora[first].target[0]}" if paths.count(paths[first]) > 1 else ""
        name += f" and {len(more):,} more" if more else ""
        read = functools.partial(_read_as_one, [corpora[number] for number in (first, *more)], languages, parts)
        raw.append(RawCorpus(name, read, paths[first] in trusted, parts=parts))
    return raw


def _read_as_one(corpora: list[Corpus], languages: tuple[str, str], parts: list[Part]) -> Iterator[Pair]:
    """`parts` is filled once all is read."""
    found, last_line = [], 0
    for corpus in corpora:
        before, own = last_line, list[Part]()
        for pair in read_corpus(corpus, *languages, own):
            last_line = before + pair.line
            yield pair._replace(line=last_line) if before else pair
        found += [replace(part, lines_before=before + part.lines_before) for part in own]
    parts[:] = found


def _refuse_pipes(inputs: list[str]) -> None:
    for path in map(Path, inputs):
        if path.is_fifo() or path.is_char_device():
            raise UserError(f"{path} is a pipe. The audit needs a file, which it reads several times.")


def _check_files(inputs: list[Path], outputs: AuditFiles) -> None:
    for file in inputs:
        for output in outputs:
            if output.exists() and file.exists() and output.samefile(file):
                raise UserError(f"The audit would overwrite its input {file}. Choose another folder with --out.")
    if (folder := outputs.page.parent).is_file():
        raise UserError(f"--out: {folder} is a file. Give a folder.")
    # Refuse a folder that cannot be written now, and not after all the work.
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise UserError(f"--out: {folder} cannot be written.")
