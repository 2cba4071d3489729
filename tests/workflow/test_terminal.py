"""What a user sees of a run, in a pipe and at a terminal of 80 columns, and how a run stops."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios

import pyte
import pytest

from sgcl.runtime import locks
from tests import warm
from tests.running import SGCL, TINY, WARM, settings, sgcl, table, wait_for
from tests.running_driver import Driver

SMALL = TINY | WARM | {"data.synthetic": "{train: 100, valid: 4, test: 4}", "systems": "[vanilla]"}
ENDLESS = settings(SMALL | {"training.steps": 100_000, "training.validate_every": 10, "training.warmup": 10})
TRAINING = "train vanilla seed-1"

pytestmark = pytest.mark.usefixtures("warm_python")


@pytest.fixture
def folder(tmp_path):
    warm.sgcl("run", "demo", "data", *settings(SMALL), cwd=tmp_path)
    return tmp_path


class Terminal:
    """A pseudo-terminal that `sgcl` has as its own, and an emulator that shows its screen."""

    def __init__(self, folder, *words):
        def take_terminal():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        self.keyboard, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self.screen)
        variables = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")} | {"TERM": "xterm"}
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], device)
        self.process = subprocess.Popen(
            [SGCL, *words], cwd=folder, env=variables, start_new_session=True, preexec_fn=take_terminal, **streams
        )
        self._device = device

    @property
    def text(self):
        while select.select([self.keyboard], [], [], 0)[0]:
            self._stream.feed(os.read(self.keyboard, 65536))
        return "\n".join(line.rstrip() for line in self.screen.display).strip()

    def await_match(self, pattern):
        wait_for(lambda: re.search(pattern, self.text) or self.process.poll() is not None)
        return wait_for(lambda: re.search(pattern, self.text), minutes=0.1)


def test_a_terminal_shows_stages_bars_and_the_time_left_and_ctrl_c_leaves_it_clean(folder):
    terminal = Terminal(folder, "run", "demo", "vanilla", *ENDLESS)
    try:
        picture = terminal.await_match(rf"(?s)about .* left.*{TRAINING} +\S+.* \d+%, .* left, BLEU \d").string
        assert re.search(r"fetch +done +1 of 1\n +vanilla +running +0 of 1", picture)
        os.write(terminal.keyboard, b"\x03")
        terminal.await_match("The run was interrupted. To go on: sgcl run demo vanilla --set")
        assert terminal.process.wait() == 130
    finally:
        terminal.process.kill()
    assert re.fullmatch(
        rf"Stopping[^\n]*\n  {TRAINING} stopped at step \d+, [^\n]*\nThe run was.*", terminal.text, re.S
    )
    assert not terminal.screen.cursor.hidden


def test_a_closed_terminal_stops_the_run(folder):
    terminal, results = Terminal(folder, "run", "demo", "vanilla", *ENDLESS), folder / "results/demo"
    try:
        terminal.await_match(r"left, BLEU \d")
        os.close(terminal.keyboard)
        wait_for(lambda: terminal.process.poll() is not None, minutes=1)
    finally:
        terminal.process.kill()
    assert not locks.running(results)
    assert re.search(f"interrupted {TRAINING} +stopped at step", warm.sgcl("status", "demo", *ENDLESS, cwd=folder))


def test_after_each_signal_the_training_goes_on_from_its_very_step_and_ends_as_an_unbroken_one(folder):
    # Only a stop can then write a checkpoint before the last step.
    options = settings(SMALL | {"training.steps": 800, "training.validate_every": 800, "training.tokens_per_step": 40})
    results, step = folder / "results/demo", None
    log, snapshot = results / "logs/train/vanilla/seed-1.log", results / f".jobs/snapshots/{TRAINING}.json"
    for number in (signal.SIGTERM, signal.SIGINT):
        with Driver(folder, "demo", "vanilla", *options) as driver:
            driver.await_words(f"start {TRAINING}")
            wait_for(lambda: snapshot.exists() and "steps" in snapshot.read_text(), seconds=0.05)
            driver.process.send_signal(number)
            assert driver.process.wait(timeout=60) == 128 + number
        assert step is None or f"going on from step {step}\n" in log.read_text()
        step = int(re.search(r"stopped at step (\d+)", driver.output)[1])
        assert not re.search("error|Traceback|Snakemake", driver.output) and not locks.running(results)
        status = warm.sgcl("status", "demo", *options, cwd=folder)
        assert f"interrupted {TRAINING}" in status and "failed" not in status and "To go on: sgcl run demo" in status
    assert f"going on from step {step}\n" in warm.sgcl("run", "demo", "vanilla", *options, cwd=folder)
    warm.sgcl("run", "demo", "vanilla", "--results", "unbroken", *options, cwd=folder)
    resumed, unbroken = (
        table(folder / name / "demo/models/vanilla/seed-1/log.tsv") for name in ("results", "unbroken")
    )
    assert resumed == unbroken


def test_a_warning_appears_once_and_while_its_job_still_runs(folder):
    with Driver(folder, "demo", "vanilla", *ENDLESS) as driver:
        checkpoints = folder / "results/demo/checkpoints"
        wait_for(lambda: len([*checkpoints.rglob("resume-*.pt")]) > 1)
        driver.process.terminate()
        driver.process.wait(timeout=60)
    max(checkpoints.rglob("resume-*.pt"), key=lambda path: int(path.stem.removeprefix("resume-"))).write_text("cut")
    with Driver(folder, "demo", "vanilla", *ENDLESS) as driver:
        driver.await_words(f"warning: {TRAINING}: ")
        driver.process.terminate()
        assert driver.process.wait(timeout=60) == 128 + signal.SIGTERM
    assert driver.output.count("warning: ") == 1 and "damaged" in driver.output


def test_a_pipe_gets_a_line_for_each_start_and_end_and_snakemake_writes_to_its_log(tmp_path):
    output = sgcl("run", "demo", "corpus/train.pairs", *settings(SMALL), cwd=tmp_path)
    line = r"\d\d-\d\d \d\d:\d\d:\d\d "
    lines = rf"{line}start generate_synthetic\n{line}done  generate_synthetic \(\d+ s, job 1 of 1\).*\n"
    assert re.fullmatch(rf"{lines}\nResults: results/demo\n", output)
    assert "Select jobs to execute" in (tmp_path / "results/demo/logs/snakemake.log").read_text()
    assert "Select jobs to execute" in sgcl(
        "run", "demo", "tokenized/valid.pairs", "-v", *settings(SMALL), cwd=tmp_path
    )


def test_a_failure_is_told_once_with_its_log_and_a_command_that_works(tmp_path):
    (tmp_path / "a").write_text("one\ntwo\n")
    (tmp_path / "b").write_text("eins\n")
    (tmp_path / "my corpus.yaml").write_text("data: {source: en, target: de, train: {source: a, target: b}}\n")
    output = sgcl("run", "my corpus.yaml", "corpus/valid.pairs", cwd=tmp_path, status=1)
    [cause] = re.findall("^error in read train: (.*)", output, re.M)
    assert output.count(cause) == 1 and output.lower().count("error") == 1
    assert cause in (tmp_path / re.search("Log: (.*)", output)[1]).read_text()
    (tmp_path / "b").write_text("eins\nzwei\n")
    rerun = re.search("Rerun it with: sgcl (.*)", output)[1]
    assert "done  read train" in subprocess.getoutput(f"cd {tmp_path} && {SGCL} {rerun}")


def test_a_failure_of_snakemake_itself_is_not_hidden_in_its_log(tmp_path):
    assert "--no-such-option" in sgcl("run", "demo", "--", "--no-such-option", cwd=tmp_path, status=None)
