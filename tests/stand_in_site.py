"""Scripts in place of SLURM's commands. A test decides what the queue holds, and which commands fail."""

import os
import shlex
import subprocess

from sgcl.workflow.slurm import accounting

_START = """#!/bin/bash
cd "$(dirname "$0")/.."
name=$(basename "$0")
echo "$*" >> "$name.calls"
fail_if_told() { if [[ -e $name.fault ]]; then cat "$name.fault" >&2; exit 1; fi; }
"""
_SCRIPTS = {
    "sbatch": """
[[ $1 == --test-only ]] && { name=trial; fail_if_told; exit; }
[[ -e takes-jobs-anyway ]] || fail_if_told
number=$(( $(ls jobs | wc -l) + 1 ))
while (( $# )); do
    [[ $1 == --comment ]] && comment=$2
    [[ $1 == --wrap=* ]] && command=${1#--wrap=}
    shift
done
echo "$command" > jobs/$number
echo "$number|PENDING|Priority|$comment" > .row && mv .row queue/$number
fail_if_told
echo "Your project has 1200 hours left."
echo $number
""",
    "squeue": "fail_if_told; cat queue/* 2>/dev/null; true",
    "sacct": "fail_if_told; cat sacct.txt 2>/dev/null; true",
    "scancel": 'sed -i "s/|[A-Z]*|/|CANCELLED|/" "queue/$1"',
    "sinfo": "fail_if_told; echo 'cpu*|up|2-00:00:00|32|99000|(null)'; echo 'gpu|up|infinite|32|99000|gpu:a100-80gb:4'",
    "scontrol": """
fail_if_told
if [[ $* == *partition ]]; then cat partitions.txt 2>/dev/null; else echo "ClusterName = here"; fi; true
""",
    "sacctmgr": 'fail_if_told; cat "$4.txt" 2>/dev/null; true',
    "sshare": "exit 1",
    # The real one finds no controller without this variable.
    "srun": '[[ $SLURM_CONF ]] || exit 1; cd "$OLDPWD"; while [[ $1 == -* ]]; do shift; done; exec "$@"',
}


class StandInSite:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        for name in ("bin", "jobs", "queue"):
            (folder / name).mkdir(parents=True)
        for name, code in _SCRIPTS.items():
            (folder / "bin" / name).write_text(_START + code)
            (folder / "bin" / name).chmod(0o755)
        self.write("slurm.conf", "ClusterName=here")
        monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
        monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        accounting._rows.cache_clear()

    def write(self, name, *lines):
        (aside := self.folder / ".aside").write_text("".join(f"{line}\n" for line in lines))
        aside.replace(self.folder / name)

    def fail(self, command, *words):
        self.write(f"{command}.fault", *words)

    def mend(self, command):
        (self.folder / f"{command}.fault").unlink()

    def calls(self, command):
        path = self.folder / f"{command}.calls"
        return path.read_text().splitlines() if path.exists() else []

    @property
    def queue(self):
        """Each job's state, by its number."""
        return {int(path.name): path.read_text().split("|")[1] for path in (self.folder / "queue").iterdir()}

    def set_state(self, number, state, reason="None"):
        comment = (self.folder / f"queue/{number}").read_text().strip().split("|")[3]
        self.write(f"queue/{number}", f"{number}|{state}|{reason}|{comment}")

    def forget(self, number):
        (self.folder / f"queue/{number}").unlink()

    def run(self, number, folder):
        """Runs a job's command to its end."""
        words = ["sh", str(self.folder / f"jobs/{number}")]
        variables = os.environ | {"SLURM_JOB_ID": str(number)}
        done = subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True, check=False)
        assert done.returncode == 0, (shlex.join(words), done.stderr[-3000:])
        self.set_state(number, "COMPLETED")
