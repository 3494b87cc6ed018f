#!/usr/bin/env bash
# Searches on four ranks in two network namespaces, which Open MPI takes for two hosts and joins
# by TCP alone, and checks the bytes against one process's. Needs root and iproute2.
#
#   tests/distributed/two_hosts.sh build/bin
set -euo pipefail
bin=$(realpath "$1")
work=$(mktemp -d)
prefix=kith-$$
trap 'ip netns delete "$prefix-1"; ip netns delete "$prefix-2"; rm -rf "$work"' EXIT
cd "$work"

ip netns add "$prefix-1"
ip netns add "$prefix-2"
ip -n "$prefix-1" link add wire type veth peer name wire netns "$prefix-2"
for host in 1 2; do
  ip -n "$prefix-$host" address add "10.77.0.$host/24" dev wire
  ip -n "$prefix-$host" link set wire up
  ip -n "$prefix-$host" link set lo up
done

# Stands for ssh: `on 10.77.0.N COMMAND` runs it in namespace N, under a host name of its own.
cat >on <<EOF
#!/bin/sh
name=$prefix-\${1##*.}
shift
exec ip netns exec "\$name" unshare --uts sh -c "hostname \$name; \$*"
EOF
chmod +x on
launch="mpirun --allow-run-as-root --host 10.77.0.1:2,10.77.0.2:2 --bind-to none \
  --mca plm_rsh_agent $work/on --mca pml ob1 --mca btl self,tcp --mca mpi_yield_when_idle 1 \
  -x OMP_NUM_THREADS=1 -x OMP_PROC_BIND=false"

"$bin/kith-demo-data" .
search="search --ref references.fvecs --query queries.fvecs -k 50 --batch 300"
./on 10.77.0.1 "$launch '$bin/kith' info" | grep "4 (2 on this node)"
./on 10.77.0.1 "'$bin/kith' $search --threads 1 --out one.csv --distances one.npy"
for memory in 1GB 3MB; do
  ./on 10.77.0.1 "$launch '$bin/kith' $search --memory $memory --out all.csv --distances all.npy"
  cmp one.csv all.csv
  cmp one.npy all.npy
done
./on 10.77.0.1 "$launch '$bin/kith-test-distributed' --gtest_brief=1"
echo "Two hosts wrote the right bytes. The wire carried" \
  "$(./on 10.77.0.1 cat /sys/class/net/wire/statistics/rx_bytes) bytes one way."
