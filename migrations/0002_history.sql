ALTER TABLE sweeps
    ADD series text,
    ADD revision text,
    -- Its results are in the series' history.
    ADD tracked boolean NOT NULL DEFAULT FALSE,
    -- How many comparisons have each verdict, once it has ended.
    ADD tally jsonb;

CREATE FUNCTION tally(sweep bigint) RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT coalesce(jsonb_object_agg(verdict, count), '{}')
    FROM (SELECT coalesce(verdict, 'unfinished') AS verdict, count(*) FROM comparisons WHERE sweep_id = sweep GROUP BY 1) AS counts
$$;

UPDATE sweeps SET tally = tally(id) WHERE state <> 'running';

CREATE INDEX sweeps_untracked ON sweeps (id) WHERE series IS NOT NULL AND NOT tracked;

CREATE TABLE lines (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- The hash of all the other columns, which together are too long for an index.
    key text NOT NULL UNIQUE,
    series text NOT NULL,
    kernel text NOT NULL,
    target text NOT NULL,
    variant text NOT NULL,
    params json NOT NULL,
    evidence text NOT NULL,
    metric text NOT NULL
);

CREATE INDEX lines_of_series ON lines (series, id);

CREATE TABLE observations (
    line_id bigint NOT NULL REFERENCES lines,
    sweep_id bigint NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    observation json NOT NULL,
    PRIMARY KEY (line_id, sweep_id)
);

-- What people have said of a range of revisions. Its lines are in `rises`.
CREATE TABLE regressions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    series text NOT NULL,
    from_revision text NOT NULL,
    to_revision text NOT NULL,
    triage text NOT NULL DEFAULT 'open',
    bug text,
    UNIQUE (series, from_revision, to_revision)
);

-- Worked out again whenever the line gets a new observation.
CREATE TABLE rises (
    regression_id bigint NOT NULL REFERENCES regressions,
    line_id bigint NOT NULL REFERENCES lines,
    ratio float8 NOT NULL,
    recovered text
);

CREATE INDEX rises_of_regression ON rises (regression_id, (recovered IS NOT NULL), ratio DESC);
CREATE INDEX rises_of_line ON rises (line_id);
