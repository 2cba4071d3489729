#!/usr/bin/env bash
# Runs a command on a network that has only loopback, because srun and torchrun listen on every address that there is.
set -euo pipefail

if [[ $1 != --inside ]]; then
    exec unshare --net --uts "$0" --inside "$@"
fi
shift
PATH=$PATH:/usr/sbin
ip link set lo up
# SLURM resolves no name, not even localhost, while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo
hostname localhost
exec "$@"
