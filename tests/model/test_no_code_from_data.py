"""Checkpoints and results folders run nothing. Each trap would make a folder `ran` in the test's own."""

import json
from pathlib import Path

from sgcl.config.machine import Machine
from sgcl.runtime.model_environment import interpreter_for, process_variables
from tests.running import UNPICKLING, command


def test_checkpoints_of_every_form_load_and_only_a_trusted_one_runs_code(model_python, tmp_path):
    script = Path(__file__).with_name("scripts") / "load_traps.py"
    assert json.loads(model_python(script, cwd=tmp_path, env=UNPICKLING).splitlines()[-1]) == {
        "arrays": True,
        **dict.fromkeys(["namespace", "before zip", "omegaconf", "hydra", "convolutional"], "loaded"),
        **dict.fromkeys(["user_dir", "eval"], "loaded"),
        **dict.fromkeys(["other architecture", "pickle", "pickle before zip"], "refused"),
        **dict.fromkeys(["eval, trusted", "pickle, trusted"], "ran"),
    }


def test_the_model_environment_imports_nothing_from_the_folder_that_it_runs_in(tmp_path):
    (tmp_path / "json.py").write_text("import os; os.mkdir('ran')")
    python, variables = interpreter_for(Machine()), process_variables(Machine().cache_folder)
    command(python, "-m", "json.tool", input="1", cwd=tmp_path, env=variables)
    command(python, "-c", "import json", cwd=tmp_path, env=variables)
    assert not (tmp_path / "ran").exists()
    command(python, "-c", "import json", cwd=tmp_path)
    assert (tmp_path / "ran").exists()
