"""Edits, copies, deletions, kills, prunings and runs in any order, against a run from nothing."""

import shutil
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from sgcl.results import layout
from sgcl.runtime.atomic import files_in
from tests.results.project import Project

# Each has the experiment's own value first.
EDITS = {
    "train": [0, 1],
    "news": [0, 1],
    "training.learning_rate": [5e-4, 1e-2],
    "bpe.merges": [30, 9],
    "recovery.metric": ["bleu", "chrf"],
    "evaluation.beam": [5, 2],
}
TARGETS = ["summary.tsv", "summary.tsv", "data", "vanilla", "split"]
DELETIONS = [".snakemake", "checkpoints", "checkpoints/*/*/*/*.pt", "binarized", "tokenized", "bpe", "decoded"]
DELETIONS += ["recovery", "rankings", "translations", "corpus", "summary.tsv", "records/train", "records", "store"]
DAMAGES = ["corpus/train.pairs", "bpe/codes.source.txt", "decoded/*/*.pairs", "rankings/*/*/*.tsv", "summary.tsv"]


def edit(project, key, value):
    project.edit({key: value}) if "." in key else project.write_text(key, value)


@pytest.fixture(scope="module")
def from_nothing(tmp_path_factory):
    """The finished project for a value of each edit."""
    projects = {}

    def finished(state):
        if (values := tuple(state.values())) not in projects:
            projects[values] = project = Project.create(tmp_path_factory.mktemp("reference"))
            for key, value in state.items():
                edit(project, key, value)
            project.run("summary.tsv", "data")
        return projects[values]

    return finished


def test_no_history_loses_a_model_repeats_its_training_or_shows_a_stale_result(from_nothing, tmp_path):
    places, seen = (tmp_path / str(number) for number in count()), {"kills": 0, "restored": 0, "compared": 0}

    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.state = {key: values[0] for key, values in EDITS.items()}
            self.project = from_nothing(self.state).copy(next(places))
            self.models, self.trained = self.project.weights(), set()
            self.count_work()

        def count_work(self):
            last_steps = [line for line in self.project.work() if line.endswith(" 20")]
            assert not self.trained & set(last_steps)
            self.trained |= set(last_steps)

        @rule(key=st.sampled_from(list(EDITS)), goal=st.sampled_from([None, *TARGETS]))
        def change(self, key, goal):
            self.state[key] = EDITS[key][self.state[key] == EDITS[key][0]]
            edit(self.project, key, self.state[key])
            if goal:
                self.run(goal)

        @rule(key=st.sampled_from(list(EDITS)), between=st.sampled_from([".snakemake", "checkpoints", "decoded"]))
        def change_and_go_back(self, key, between):
            self.change(key, "summary.tsv")
            self.delete(between)
            self.change(key, "summary.tsv")

        @rule(goal=st.sampled_from(TARGETS))
        def run(self, goal):
            seen["restored"] += self.project.run(goal).count("was trained before")
            self.count_work()
            assert not self.project.pending(goal)

        @rule(key=st.sampled_from(["train", "training.learning_rate"]), rename=st.integers(1, 60))
        def kill(self, key, rename):
            self.change(key, None)
            self.project.run("summary.tsv", kill_at=rename, status=...)
            seen["kills"] += bool(self.project.pending("summary.tsv"))
            # A training whose model was never put in place may be repeated, once its checkpoints are deleted.
            assert not self.trained & set(self.project.work())

        @rule()
        def copy(self):
            earlier, self.project = self.project, self.project.copy(next(places))
            shutil.rmtree(earlier.folder)

        @rule(pattern=st.sampled_from(DELETIONS))
        def delete(self, pattern):
            self.project.delete(pattern)

        @rule(pattern=st.sampled_from(DAMAGES))
        def cut_short(self, pattern):
            for path in self.project.results.glob(pattern):
                path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))

        @rule()
        def prune(self):
            self.project.sgcl("prune", "e.yaml")

        @invariant()
        def no_model_is_lost(self):
            earlier, self.models = self.models, self.project.weights()
            assert earlier <= self.models

        @invariant()
        def what_is_fresh_equals_a_run_from_nothing(self):
            selection, ours = self.project.selection("summary.tsv", "data"), self.project.results
            paths = [path for job in selection.jobs for path in job.output_paths]
            for path in filter(selection.freshness.is_fresh, paths):
                # The one names a corpus by its absolute path. The other keeps a test set as it first was, so that an
                # edit retrains nothing.
                if not path.endswith(("origins.tsv", layout.PROTECTED)):
                    assert _read(ours, path) == _read(from_nothing(self.state).results, path), path
                    seen["compared"] += 1

    how = settings(
        max_examples=4, stateful_step_count=14, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(History, settings=how)
    assert min(seen.values()) > 0, seen


def _read(results, path):
    return {file.relative_to(results): file.read_bytes() for file in files_in(results / path)}
