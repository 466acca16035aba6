#!/usr/bin/env bash
# Run a one-node Slurm cluster from Debian's packages until this script is stopped. It needs root.
# Everything lives in the given folder; put its bin/ first on PATH to use the cluster.
set -euo pipefail
folder=$(realpath "${1:?usage: start-slurm.sh FOLDER}")

if ! command -v slurmctld >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends \
    munge slurmctld slurmd slurm-client
fi

mkdir -p "$folder"/{bin,state,spool}
cat >"$folder/slurm.conf" <<CONF
ClusterName=evotab
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=12000
PartitionName=main Nodes=node Default=YES State=UP
CONF

export SLURM_CONF=$folder/slurm.conf
# Snakemake clears every SLURM_ variable before it submits, and the srun in each job needs this one.
for program in sacct sacctmgr sbatch scancel scontrol sinfo squeue srun; do
  printf '#!/bin/sh\nSLURM_CONF=%q exec /usr/bin/%s "$@"\n' "$SLURM_CONF" "$program" >"$folder/bin/$program"
  chmod +x "$folder/bin/$program"
done

trap 'kill $(jobs -p)' EXIT
(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
munged --foreground --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
  --pid-file "$folder/munge.pid" --seed-file "$folder/munge.seed" &
until [ -S "$folder/munge.socket" ]; do sleep 0.2; done
slurmctld -D -c &
slurmd -D -N node &
wait -n
