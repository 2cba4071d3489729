"""How long a run will take, from a few real steps of its model."""

import json
import random
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

from sgcl.config.experiment import Experiment
from sgcl.corpus.pairs import Pair, format_pair
from sgcl.corpus.subwords.binarized import binarize, write_dictionaries
from sgcl.errors import UserError
from sgcl.plan.durations import BYTES_OF_SUBWORD, Durations, Speeds
from sgcl.plan.foreseen import foreseen
from sgcl.plan.makespan import Capacity, makespan
from sgcl.plan.targets import Selection
from sgcl.plan.training import STEP
from sgcl.results.layout import VANILLA
from sgcl.runtime.atomic import write_json, write_lines
from sgcl.runtime.gpus import reserve_gpus, visible_gpus
from sgcl.runtime.launch import variables_for
from sgcl.runtime.model_environment import interpreter_for
from sgcl.runtime.progress import duration
from sgcl.workflow.doctor.corpora import Corpora, Lengths
from sgcl.workflow.doctor.memory import fitting_trainings
from sgcl.workflow.machine_checks import Finding

_MOST_AT_ONCE = 8


def time_finding(selection: Selection, corpora: Corpora, capacity: Capacity) -> Finding:
    experiment, machine = foreseen(selection.plan, corpora.set_bytes["train"]), selection.plan.experiment.machine
    if not selection.pending:
        return Finding("ok", "time", "nothing is left to do")
    trainings, on_cluster = sum(job.step == STEP for job in selection.pending), capacity == Capacity()
    # A trial beside a training could make that run out of memory.
    gpus = reserve_gpus(1, machine.cache_folder, waits=False) if machine.gpus and visible_gpus() else []
    if not (gpus if machine.gpus else fitting_trainings(experiment)):
        lacking = "no GPU is free here" if machine.gpus else "too little memory is free here"
        return Finding("warning", "time", f"it takes a trial of a few training steps to estimate it, but {lacking}.")
    variables = variables_for(machine.model_copy(update={"nodes": 1})) | {"CUDA_VISIBLE_DEVICES": ",".join(gpus)}
    side_by_side = 1 if machine.gpus or on_cluster else int(capacity.cores) // machine.threads
    try:
        at_once = max(1, min(side_by_side, fitting_trainings(experiment), _MOST_AT_ONCE))
        speeds, slowdown = _measure(experiment, corpora.lengths, at_once, variables)
    except UserError as error:
        return Finding("problem", "time", str(error))
    durations = Durations(experiment, corpora.set_bytes, speeds)
    seconds = {job.name: durations(job) for job in selection.pending}
    whole = makespan(selection, seconds, capacity._replace(slowdown=slowdown))
    where = " on nodes like this machine, without waits in the queue" * on_cluster
    text = f"the run takes about {duration(whole)}{where}. A step takes {speeds.step:.2g} s"
    if trainings:
        text += f", and a training {duration(max(seconds[job.name] for job in selection.pending if job.step == STEP))}"
    return Finding("ok", "time", f"{text}.")


def _measure(experiment: Experiment, lengths: Lengths, at_once: int, variables: dict[str, str]) -> tuple[Speeds, float]:
    """The speeds of one job alone, and how much longer a step takes beside others."""
    with tempfile.TemporaryDirectory() as name:
        _write_stand_in_corpus(folder := Path(name), experiment, lengths)
        write_json(folder / "trial.json", experiment.recipes.of(VANILLA).all_values())
        [alone] = _run_trials(experiment, folder, 1, variables)
        crowded = _run_trials(experiment, folder, at_once, variables) if at_once > 1 else [alone]
    workers = max(1, experiment.machine.gpus) * experiment.machine.nodes
    return alone._replace(step=alone.step / workers), max(1, mean(one.step for one in crowded) / alone.step)


def _write_stand_in_corpus(folder: Path, experiment: Experiment, lengths: Lengths) -> None:
    """Speed depends on the lengths and the vocabulary's size alone, and learning real subwords could take an hour."""
    rng, symbols = random.Random(1), [f"s{number}" for number in range(experiment.bpe.merges)]

    def sentence(size: int) -> str:
        count = min(int(size / BYTES_OF_SUBWORD) + 1, experiment.cleaning.max_subwords)
        return " ".join(rng.choices(symbols, k=count))

    pairs = (Pair(line, sentence(source), sentence(target)) for line, (source, target) in enumerate(lengths, 1))
    write_lines(folder / "train.pairs", map(format_pair, pairs))
    # Different dictionaries give each language its own embeddings.
    extra = [] if experiment.bpe.vocabulary == "joint" else ["target"]
    write_dictionaries(folder, (Counter(symbols), Counter([*symbols, *extra])))
    binarize(folder / "train.pairs", folder, 1)


def _run_trials(experiment: Experiment, folder: Path, count: int, variables: dict[str, str]) -> list[Speeds]:
    machine = experiment.machine
    words = [str(interpreter_for(machine)), "-m", "sgcl.nmt.speed_trial", str(folder), str(min(1, machine.gpus))]
    words += [str(machine.threads), str(time.time())]

    def trial(_: int) -> Speeds:
        done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=variables, cwd=folder)
        last_line = "".join(done.stdout.decode(errors="replace").splitlines()[-1:])
        if status := done.returncode:
            raise UserError(f"a trial of a few training steps has failed: {last_line or f'exit status {status}'}")
        return Speeds(*json.loads(last_line))

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(trial, range(count)))
