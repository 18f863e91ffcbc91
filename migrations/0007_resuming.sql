-- When a `payoff run` last took the sweep up after an interruption. That makes it the latest again.
ALTER TABLE sweeps ADD resumed timestamptz;

CREATE INDEX sweeps_resumed ON sweeps (resumed) WHERE resumed IS NOT NULL;
