# shellcheck shell=bash
# What the machine of test-systemd does once it has booted.
set -euo pipefail
cd /
# shellcheck source=scripts/lib/packages.sh
source packages.sh
# shellcheck source=scripts/lib/installed.sh
source installed.sh
trap '(($? == 0)) || journalctl --no-pager --lines 60 --unit "fedmeme-*"' EXIT

db=/var/lib/fedmeme/aggregator/runs.db

# await SQL: until the aggregator's records give 1 for it.
await() {
    local end=$((SECONDS + 300))
    until [[ $(sudo -u fedmeme fedmeme runs sql --db $db --format csv "$1" 2>&1) == *$'\n1' ]]; do
        ((SECONDS < end)) || die "it never came true that $1"
        sleep 1
    done
}

# plan KEYS: the experiment, with those keys besides.
plan() {
    echo '{"data": {"source": "nodes", "label": "diagnosis", "ignore": ["visit_id"]},
           "nodes": 1, "model": "mlp", '"$1}" >/etc/fedmeme/experiment.json
}

quietly dpkg --install fedmeme.deb
mkdir -p /etc/fedmeme
cp /usr/share/doc/fedmeme/docs/visits.csv /srv
quietly fedmeme certs init
quietly fedmeme certs issue aggregator --host 127.0.0.1
quietly fedmeme certs issue node
quietly fedmeme certs issue shard
cp -r ca/{aggregator,node,shard} /etc/fedmeme
chown -R fedmeme: /etc/fedmeme/{aggregator,node,shard}
printf 'CONNECT=tls+tcp://127.0.0.1:7700\nDATA=/srv/visits.csv\n' >/etc/fedmeme/node.env
printf 'CONNECT=tls+tcp://127.0.0.1:7700\n' >/etc/fedmeme/shard.env
printf 'FLAGS=--http 9100\n' >/etc/fedmeme/aggregator.env

say "A run through a shard, with each daemon killed on the way"
plan '"name": "first", "rounds": 20, "route": {"kind": "servers", "shards": 1}'
quietly systemctl enable --now fedmeme-{aggregator,node,shard}
await "SELECT count(*) > 0 FROM rounds"
systemctl kill --signal KILL fedmeme-{aggregator,node,shard}
await "SELECT status = 'finished' FROM runs"
for unit in fedmeme-{aggregator,node,shard}; do
    expect NRestarts=1 systemctl show --property NRestarts "$unit"
done

say "A new run, and its extension"
plan '"name": "second", "rounds": 2'
systemctl restart fedmeme-aggregator
await "SELECT status = 'finished' FROM runs WHERE id = 2"
plan '"name": "second", "rounds": 4'
systemctl restart fedmeme-aggregator
await "SELECT status = 'finished' AND checkpoint_round = 4 FROM runs WHERE id = 2"
expect Wrote sudo -u fedmeme fedmeme export 2 --db $db -o /tmp/global.safetensors
expect Wrote sudo -u fedmeme fedmeme export --state /var/lib/fedmeme/node -o /tmp/own.safetensors

say "A clean stop"
systemctl stop fedmeme-{aggregator,node,shard}
for unit in fedmeme-{aggregator,node,shard}; do
    expect Result=success systemctl show --property Result "$unit"
done
say "The units work"
