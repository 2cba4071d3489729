#!/usr/bin/env bash
# `run.sh [PYTHON]` checks and times a GPU: in that interpreter, or else in the CUDA environment of the default cache.
set -euo pipefail

python=${1:-}
if [[ -z $python ]]; then
    if ! nvidia-smi --list-gpus >/dev/null 2>&1; then
        echo "error: there is no GPU here: nvidia-smi lists none" >&2
        exit 1
    fi
    find='from sgcl.runtime.model_environment import *; print(prefix_for(Machine(gpus=1)))'
    if ! python=$(.venv/bin/python -c "$find" 2>/dev/null)/bin/python || [[ ! -x $python ]]; then
        echo "error: the CUDA environment is not built. Build it with 'sgcl run demo fetch --set machine.gpus=1'," \
            "or name a Python with 'make test-gpu INTERPRETER=PATH'." >&2
        exit 1
    fi
fi
exec "$python" -m tests.gpu
