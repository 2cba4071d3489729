#!/usr/bin/env bash
# `cluster.sh ACTION FOLDER`: a real SLURM cluster of two nodes on loopback, with all its files in FOLDER.
# To use it, set SLURM_CONF=FOLDER/slurm.conf.
set -euo pipefail

actions='start|stop|stop_controller|start_controller'
[[ $# == 2 && $1 =~ ^($actions)$ ]] || { echo "usage: $0 $actions FOLDER" >&2; exit 2; }
folder=$(realpath --canonicalize-missing "$2")
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

configure() {
    mkdir -p "$folder"/{state,spool-first,spool-second}
    (umask 077 && head --bytes 128 /dev/urandom >"$folder/munge.key")
    for number in 0 1; do
        # Made like the null device. SLURM only checks that a GPU's file is a device.
        [[ -e $folder/gpu$number ]] || mknod "$folder/gpu$number" c 1 3
    done
    echo "Name=gpu Type=stand-in File=$folder/gpu[0-1]" >"$folder/gres.conf"
    cat >"$SLURM_CONF" <<CONF
ClusterName=sgcl
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool-%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd-%n.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd-%n.log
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
# A node claims more CPUs and memory than this machine may have.
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
MessageTimeout=5
GresTypes=gpu
NodeName=DEFAULT CPUs=16 RealMemory=64000 Gres=gpu:stand-in:2
NodeName=first NodeHostname=localhost NodeAddr=127.0.0.1 Port=$(free_port) Features=fast
NodeName=second NodeHostname=localhost NodeAddr=127.0.0.1 Port=$(free_port)
PartitionName=cpu Nodes=first,second MaxTime=60 Default=YES
PartitionName=gpu Nodes=first,second MaxTime=120
PartitionName=urgent Nodes=first,second PriorityTier=2
CONF
}

start() {
    [[ ! -e $folder/slurmctld.pid ]] || { echo "error: stop the cluster in $folder first" >&2; exit 1; }
    trap stop EXIT
    configure
    munged --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" --origin 127.0.0.1 \
        --pid-file "$folder/munged.pid" --log-file "$folder/munged.log" --seed-file "$folder/munged.seed"
    slurmctld -c
    slurmd -N first
    slurmd -N second
    for _ in {1..60}; do
        if [[ $(sinfo --noheader --partition cpu --format %T 2>/dev/null) == idle ]]; then
            trap - EXIT
            return
        fi
        sleep 0.5
    done
    echo "error: the nodes did not come up" >&2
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
    for daemon in slurmd-first slurmd-second slurmctld munged; do
        end_daemon "$daemon"
    done
}

stop_controller() {
    end_daemon slurmctld
}

start_controller() {
    slurmctld
}

end_daemon() {
    [[ -e $folder/$1.pid ]] || return 0
    pid=$(<"$folder/$1.pid")
    # An old file may name a number that another process has by now.
    if [[ $(cat "/proc/$pid/comm" 2>/dev/null) == "${1%-*}" ]]; then
        kill "$pid"
        for _ in {1..100}; do
            [[ -e /proc/$pid/exe ]] || break
            sleep 0.1
        done
    fi
    rm -f "$folder/$1.pid"
}

"$1"
