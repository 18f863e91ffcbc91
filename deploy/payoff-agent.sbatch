#!/usr/bin/env bash
# One agent with a node to itself, which leaves when the farm has no work for it.
# Export PAYOFF_URL and PAYOFF_TOKEN_FILE, and then: sbatch --array=1-8 payoff-agent.sbatch [AGENT FLAGS]
#SBATCH --job-name=payoff-agent
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=4:00:00
#SBATCH --signal=B:TERM@120
set -euo pipefail

# On the node's own disk: a shared one is slow, and its traffic is noise.
export PAYOFF_HOME=${TMPDIR:-/tmp}/payoff-$UID
install -d -m 700 "$PAYOFF_HOME"
exec payoff-agent --label slurm --idle-exit "${PAYOFF_IDLE_EXIT:-2m}" "$@"
