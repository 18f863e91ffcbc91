-- Columns of type json hold documents of the payoff-model crate. They are not jsonb,
-- which would reorder a point's parameters.

CREATE FUNCTION rfc3339(moment timestamptz) RETURNS text LANGUAGE sql STABLE
AS $$ SELECT to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') $$;

CREATE TABLE machines (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- The hash of the description: a new kernel or governor makes a new machine.
    fingerprint text NOT NULL UNIQUE,
    description json NOT NULL
);

CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Tokens of one name have one fair share.
    name text NOT NULL,
    role text NOT NULL,
    hash text NOT NULL UNIQUE,
    created timestamptz NOT NULL DEFAULT now(),
    revoked timestamptz
);

CREATE TABLE agents (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    session text NOT NULL UNIQUE,
    token_id bigint REFERENCES tokens,
    -- False for the agent inside a `payoff run` or `payoff submit`, which works on one sweep.
    shared boolean NOT NULL,
    name text NOT NULL,
    profile json NOT NULL,
    machine_id bigint NOT NULL REFERENCES machines,
    abilities text [] NOT NULL,
    last_seen timestamptz NOT NULL DEFAULT now(),
    -- It counts as gone after this.
    present_until timestamptz NOT NULL
);

-- By name, so that a restart does not undo it.
CREATE TABLE drained (name text PRIMARY KEY);

CREATE TABLE artifacts (
    hash text PRIMARY KEY,
    bytes bigint NOT NULL,
    -- When it was last uploaded or asked about, which is before any sweep refers to it.
    wanted timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE artifact_chunks (
    hash text NOT NULL REFERENCES artifacts ON DELETE CASCADE,
    place integer NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (hash, place)
);

CREATE TABLE sweeps (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    plan json NOT NULL,
    state text NOT NULL DEFAULT 'running',
    -- The session of the `payoff run` that does all the work, and takes the sweep with it if it dies.
    owner text,
    -- The session of the only agent that may build.
    builder text,
    token_id bigint REFERENCES tokens,
    -- Chosen by the client, so that a repeated request is seen to be one.
    key text NOT NULL UNIQUE,
    priority smallint NOT NULL,
    -- The kind of builder, and each measured target's kind of core, once they are chosen.
    bindings json NOT NULL DEFAULT '{}',
    started timestamptz NOT NULL DEFAULT now(),
    ended timestamptz
);

CREATE INDEX sweeps_running ON sweeps (id) WHERE state = 'running';

-- What keeps an artifact from being collected.
CREATE TABLE sweep_artifacts (
    hash text NOT NULL,
    sweep_id bigint NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    PRIMARY KEY (hash, sweep_id)
);

-- Builds and comparisons move through these states. Only a few are queued at a time.
CREATE TYPE progress AS ENUM ('waiting', 'ready', 'queued', 'done');

CREATE TABLE builds (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sweep_id bigint NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    -- Indices into the plan. Variant 0 is the baseline.
    target integer NOT NULL,
    kernel integer NOT NULL,
    variant integer NOT NULL,
    state progress NOT NULL DEFAULT 'ready',
    attempts integer NOT NULL DEFAULT 0,
    -- Its waiting comparisons have been moved on.
    released boolean NOT NULL DEFAULT FALSE,
    -- The toolchain's identity, the commands, sizes, times and artifact hashes; or the failure.
    outcome json,
    machine_id bigint REFERENCES machines,
    UNIQUE (sweep_id, target, kernel, variant)
);

CREATE TABLE comparisons (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sweep_id bigint NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    -- The variant's build. The baseline's has the same target and kernel.
    build_id bigint NOT NULL REFERENCES builds ON DELETE CASCADE,
    target integer NOT NULL,
    params json NOT NULL,
    state progress NOT NULL DEFAULT 'waiting',
    attempts integer NOT NULL DEFAULT 0,
    -- Machine time granted beyond the first job's.
    allowance_ns bigint,
    verdict text,
    -- The figures, interval and counters.
    finding json,
    -- What the budget needs to know of it.
    spent_ns bigint,
    rounds bigint,
    next_look_ns bigint,
    machine_id bigint REFERENCES machines
);

CREATE INDEX comparisons_of_sweep ON comparisons (sweep_id);
CREATE INDEX comparisons_open ON comparisons (sweep_id, state, target, id) WHERE state <> 'done';
CREATE INDEX comparisons_of_build ON comparisons (build_id);

-- Every timed block, so that a verdict can be computed again.
CREATE TABLE samples (
    comparison_id bigint PRIMARY KEY REFERENCES comparisons ON DELETE CASCADE,
    -- The Samples message of payoff.proto.
    blocks bytea NOT NULL
);

-- They are packed already, and trying to compress them costs more than storing them.
ALTER TABLE samples ALTER blocks SET STORAGE EXTERNAL;

-- Our side of each job in graphile_worker's queue.
CREATE TABLE jobs (
    queue_id bigint PRIMARY KEY,
    sweep_id bigint NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    -- A run job's target. Null for a build job.
    target integer,
    -- The build, or the comparisons.
    subjects bigint [] NOT NULL,
    needs text [] NOT NULL,
    -- Its work was lost before, and is blamed again only if it has started.
    suspect boolean NOT NULL,
    started boolean NOT NULL DEFAULT FALSE,
    -- The lease. The queue does not check who completes a job, so the token does.
    token text UNIQUE,
    agent_id bigint REFERENCES agents,
    leased timestamptz,
    expires timestamptz
);

CREATE INDEX jobs_of_sweep ON jobs (sweep_id);

CREATE TABLE calibrations (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    machine_id bigint NOT NULL REFERENCES machines,
    figures json NOT NULL,
    recorded timestamptz NOT NULL DEFAULT now()
);
