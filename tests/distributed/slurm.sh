#!/usr/bin/env bash
# Runs jobs/slurm.sbatch under a real one-node Slurm, into its time limit, and checks that the
# requeued job writes the right bytes. Slurm gets a network namespace with only a loopback, and
# two character devices that stand for GPUs. Needs root and Debian's slurm-wlm and iproute2.
#
#   tests/distributed/slurm.sh build/bin
set -euo pipefail
bin=$(realpath "$1")
root=$(realpath "$(dirname "$0")/../..")
if [[ -z ${KITH_IN_NAMESPACE:-} ]]; then
  ip netns add "kith-slurm-$$"
  trap 'ip netns delete "kith-slurm-$$"' EXIT
  ip -n "kith-slurm-$$" link set lo up
  ip -n "kith-slurm-$$" address add 10.77.0.1/32 dev lo # With no other, Slurm resolves no name.
  KITH_IN_NAMESPACE=1 ip netns exec "kith-slurm-$$" "$0" "$bin"
  exit
fi

work=$(mktemp -d)
trap 'set +e; scancel --me; kill $(jobs -p); wait; rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
mkdir state spool
host=$(hostname -s)
export SLURM_CONF=$work/slurm.conf
cat >slurm.conf <<EOF
ClusterName=kith
SlurmctldHost=$host(127.0.0.1)
AuthInfo=socket=$work/munge.socket,cred_expire=5
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=sched_interval=2
SlurmdParameters=config_overrides
MpiDefault=pmix
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:2
PartitionName=all Nodes=$host Default=YES
EOF
printf 'Name=gpu File=/dev/%s\n' zero full >gres.conf
echo CgroupPlugin=cgroup/v1 >cgroup.conf # Not used, but slurmd would look for one.
mungekey --create --keyfile=munge.key
munged --foreground --force --socket="$work/munge.socket" --key-file="$work/munge.key" \
  --pid-file="$work/munge.pid" --seed-file="$work/munge.seed" &>munge.log &
until [[ -S munge.socket ]]; do sleep 0.1; done
slurmctld -D &>slurmctld.log &
slurmd -D &>slurmd.log &

await() {
  until "$@" &>/dev/null; do
    ((SECONDS < 400)) || { tail -n 20 ./*.log && exit 1; }
    sleep 1
  done
}

"$bin/kith-demo-data" .
printf '%s\n' 'ref = "references.fvecs"' 'k = 5' >fast.toml
# Far too slow for a minute. The requeued job finds the fast deck instead.
cat fast.toml - >deck.toml <<<$'filter = "none"\nbatch = 4'
await scontrol ping
KITH_ROOT=$root KITH=$bin/kith OMPI_MCA_btl=self,vader sbatch --ntasks-per-node=2 \
  --cpus-per-task=1 --time=2 --signal=B:USR1@100 --output=job.log \
  "$root/jobs/slurm.sbatch" --deck deck.toml --out found.npy
await test -e found.npy.partial
cp fast.toml deck.toml
await grep "and wrote" job.log
cat job.log
grep -q "stopped by SIGUSR1" job.log
grep -q "resuming with" job.log
"$bin/kith" search --deck fast.toml --out expected.npy --quiet --threads 1
cmp found.npy expected.npy
echo "The requeued job wrote the right bytes."
