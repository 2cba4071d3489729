"""Kill the demo with SIGKILL at random moments, and check that it still ends as an unbroken run does.

    python benchmarks/kills.py FOLDER [--kills 30] [--per-run 10] [--set KEY=VALUE]...

Kills go round the stages, each at a random moment of a random job. A kill hits the job, the driver, or both.
After each, the same command is given again.
"""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import psutil

from sgcl.runtime import locks
from sgcl.runtime.logs import has_finished
from sgcl.workflow.driver import DRIVER

POLL_SECONDS = 0.02
RESULTS = (
    "summary.tsv",
    "translations/*/*/*.txt",
    "rankings/*/*/subsets.tsv",
    "models/*/*/*.tsv",
    "mert/*/weights.json",
)


class Kill(NamedTuple):
    job: str
    seconds: float
    """After the job's first start."""
    victim: str


class Run:
    def __init__(self, results: Path, options: list[str]) -> None:
        results.mkdir(parents=True)
        self.folder, self._output = results / "demo", results / "output.txt"
        self._command = [
            str(Path(sys.executable).with_name("sgcl")),
            "run",
            "demo",
            "--results",
            str(results),
            *options,
        ]

    def finish(self, kills: list[Kill]) -> dict[str, float]:
        """Run to the end. Returns the seconds for which each job ran."""
        seconds: defaultdict[str, float] = defaultdict(float)
        waiting = list(kills)
        while True:
            with self._output.open("a") as output:
                driver = subprocess.Popen(self._command, stdout=output, stderr=output, start_new_session=True)
            if not (kill := self._watch(driver, waiting, seconds)):
                break
            print(f"  killed {kill.victim}, {kill.seconds:.1f} s into: {kill.job}", flush=True)
            driver.wait()
            # A job outlives its driver, and a second driver is refused until it has ended.
            while self._survivors(driver):
                time.sleep(0.1)
        if driver.returncode or waiting:
            sys.exit(f"the run ended with status {driver.returncode} and {len(waiting)} kills left. See {self._output}")
        return seconds

    def results(self) -> dict[str, bytes]:
        paths = [path for pattern in RESULTS for path in self.folder.glob(pattern)]
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}

    def _watch(self, driver: subprocess.Popen, kills: list[Kill], seconds: dict[str, float]) -> Kill | None:
        last = time.monotonic()
        while driver.poll() is None:
            time.sleep(POLL_SECONDS)
            alive, now = locks.running(self.folder), time.monotonic()
            for job in alive.keys() - {DRIVER}:
                seconds[job] += now - last
            last = now
            for kill in kills:
                if kill.job in alive and seconds[kill.job] >= kill.seconds:
                    kills.remove(kill)
                    return self._strike(driver, kill, alive[kill.job])
                # A job that was quicker than before is hit while the driver takes note of its end.
                if kill.job in seconds and kill.job not in alive and self._has_finished(kill.job):
                    kills.remove(kill)
                    return self._strike(driver, kill._replace(victim="both", seconds=seconds[kill.job]), "")
        return None

    def _has_finished(self, job: str) -> bool:
        return has_finished(self.folder / "logs" / f"{job.replace(' ', '/')}.log")

    @staticmethod
    def _strike(driver: subprocess.Popen, kill: Kill, process: str) -> Kill:
        with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
            if kill.victim == "job" and process:
                os.kill(int(process.split()[1]), signal.SIGKILL)
            elif kill.victim == "driver":
                for part in [*psutil.Process(driver.pid).children(), driver]:
                    part.kill()
            else:
                os.killpg(driver.pid, signal.SIGKILL)
        return kill

    @staticmethod
    def _survivors(driver: subprocess.Popen) -> bool:
        for process in psutil.process_iter(["status"]):
            with contextlib.suppress(ProcessLookupError):
                if os.getpgid(process.pid) == driver.pid and process.info["status"] != psutil.STATUS_ZOMBIE:
                    return True
        return False


def choose_kills(seconds: dict[str, float], count: int, chance: random.Random) -> list[Kill]:
    stages = defaultdict(list)
    for job in sorted(seconds):
        stages[job.partition(" seed-")[0] if job.startswith("train") else job.split()[0]].append(job)
    trainings = [stage for stage in stages if stage.startswith("train")]
    order = [*chance.sample(trainings, len(trainings)), *chance.sample(list(stages), len(stages)), *trainings * 2]
    jobs = [chance.choice(stages[stage]) for stage, _ in zip(cycle(order), range(count), strict=False)]
    victims = cycle(["both", "job", "driver"])
    return [Kill(job, chance.uniform(0, seconds[job]), victim) for job, victim in zip(jobs, victims, strict=False)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--per-run", type=int, default=10, help="kills before a run is left to finish")
    parser.add_argument("--seed", type=int, default=1)
    arguments, options = parser.parse_known_args()
    chance = random.Random(arguments.seed)
    unbroken = Run(arguments.folder / "unbroken", options)
    kills = choose_kills(unbroken.finish([]), arguments.kills, chance)
    chance.shuffle(kills)
    expected = unbroken.results()
    for number, first in enumerate(range(0, len(kills), arguments.per_run), 1):
        run = Run(arguments.folder / f"killed-{number}", options)
        run.finish(kills[first : first + arguments.per_run])
        if different := sorted({name for name, _ in run.results().items() ^ expected.items()}):
            sys.exit(f"run {number} differs from the unbroken run in: {', '.join(different)}")
        print(f"run {number}: all {len(expected)} tables and translations equal those of the unbroken run", flush=True)


if __name__ == "__main__":
    main()
