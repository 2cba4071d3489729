#!/usr/bin/env bash
# Installs Debian's SLURM packages if they are missing, without starting or enabling their daemons.
set -euo pipefail

if [[ $EUID != 0 ]]; then
    echo "error: the SLURM tests need root, to make stand-in GPU devices and to run a node" >&2
    exit 1
fi
declare -A program=([iproute2]=ip [munge]=munged [slurm-client]=sbatch [slurmctld]=slurmctld [slurmd]=slurmd)
missing=()
for package in "${!program[@]}"; do
    PATH=$PATH:/usr/sbin command -v "${program[$package]}" >/dev/null || missing+=("$package")
done
[[ ${#missing[@]} == 0 ]] && exit

# Debian starts a daemon on installation, unless this program forbids it.
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
    trap 'rm -f $policy' EXIT
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod +x $policy
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
for package in "${missing[@]}"; do
    if [[ $package == slurm-client ]]; then
        # Every Snakemake start now calls `scontrol`. Without this file it searches DNS; with an empty one it fails at once.
        touch /etc/slurm/slurm.conf
    elif [[ $package != iproute2 ]]; then
        update-rc.d "$package" disable
    fi
done
