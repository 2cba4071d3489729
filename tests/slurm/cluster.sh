#!/usr/bin/env bash
# `cluster.sh start|stop FOLDER`: a real one-node SLURM cluster on loopback, with all its files in FOLDER.
# To use it, put FOLDER/bin first on PATH and set SLURM_CONF=FOLDER/slurm.conf.
set -euo pipefail

[[ $# == 2 && $1 =~ ^(start|stop)$ ]] || { echo "usage: $0 start|stop FOLDER" >&2; exit 2; }
folder=$(realpath --canonicalize-missing "$2")
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

configure() {
    mkdir -p "$folder"/{bin,state,spool}
    (umask 077 && head --bytes 128 /dev/urandom >"$folder/munge.key")
    for number in 0 1; do
        # Made like the null device. SLURM only checks that a GPU's file is a device.
        [[ -e $folder/gpu$number ]] || mknod "$folder/gpu$number" c 1 3
    done
    echo "Name=gpu Type=standin File=$folder/gpu[0-1]" >"$folder/gres.conf"
    cat >"$SLURM_CONF" <<CONF
ClusterName=sgcl
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
# The node claims more CPUs and memory than this machine may have.
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
# Without accounting, this is how long a finished job can be looked up.
MinJobAge=86400
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=64000 Gres=gpu:standin:2
PartitionName=cpu Nodes=localhost MaxTime=60 Default=YES
PartitionName=gpu Nodes=localhost MaxTime=120
PartitionName=urgent Nodes=localhost PriorityTier=2
CONF
    # Snakemake's plugin drops SLURM_CONF before it calls srun.
    printf '#!/bin/sh\nSLURM_CONF="%s" exec "%s" "$@"\n' "$SLURM_CONF" "$(command -pv srun)" >"$folder/bin/srun"
    # There is no accounting database, which the plugin asks for the user's accounts.
    printf '#!/bin/sh\necho translation\n' >"$folder/bin/sacctmgr"
    chmod +x "$folder"/bin/*
}

start() {
    [[ ! -e $folder/slurmctld.pid ]] || { echo "error: stop the cluster in $folder first" >&2; exit 1; }
    trap stop EXIT
    configure
    munged --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" --origin 127.0.0.1 \
        --pid-file "$folder/munged.pid" --log-file "$folder/munged.log" --seed-file "$folder/munged.seed"
    slurmctld -c
    slurmd -N localhost
    for _ in {1..60}; do
        if [[ $(sinfo --noheader --partition cpu --format %T 2>/dev/null) == idle ]]; then
            trap - EXIT
            return
        fi
        sleep 0.5
    done
    echo "error: the node did not come up" >&2
    tail "$folder"/*.log >&2
    exit 1
}

stop() {
    if [[ -e $folder/slurmctld.pid ]] && scancel --user root; then
        for _ in {1..40}; do
            [[ -n $(squeue --noheader) ]] || break
            sleep 0.5
        done
    fi
    for daemon in slurmd slurmctld munged; do
        [[ -e $folder/$daemon.pid ]] || continue
        pid=$(<"$folder/$daemon.pid")
        # An old file may name a number that another process has by now.
        if [[ $(cat "/proc/$pid/comm" 2>/dev/null) == "$daemon" ]]; then
            kill "$pid"
            for _ in {1..100}; do
                [[ -e /proc/$pid/exe ]] || break
                sleep 0.1
            done
        fi
        rm -f "$folder/$daemon.pid"
    done
}

"$1"
