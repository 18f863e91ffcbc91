-- A sweep that gave a line no figure.
CREATE TABLE failed_runs (
    line_id bigint NOT NULL REFERENCES lines,
    sweep_id bigint NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    run json NOT NULL,
    PRIMARY KEY (line_id, sweep_id)
);

CREATE INDEX failed_runs_of_sweep ON failed_runs (sweep_id);

-- A rise is now kept, and follows its step, so that its regression lasts.
ALTER TABLE rises
    ADD id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Its likeliest range, and then the widest that noise allows: from, to, from, to.
    ADD revisions text [],
    -- The factor by which noise may have moved the ratio.
    ADD reach float8 NOT NULL DEFAULT 1,
    -- The message of a line that began to fail. Its ratio is 1.
    ADD failure text,
    -- The line's results no longer show it.
    ADD unconfirmed boolean NOT NULL DEFAULT FALSE,
    -- The most that its ratio could be when a person last acted on its regression.
    ADD triaged_ratio float8;

UPDATE rises
SET revisions = ARRAY[from_revision, to_revision, from_revision, to_revision],
    triaged_ratio = CASE WHEN triage <> 'open' OR bug IS NOT NULL THEN ratio END
FROM regressions WHERE regressions.id = regression_id;

ALTER TABLE rises ALTER revisions SET NOT NULL;

DROP INDEX rises_of_regression;
CREATE INDEX rises_worst_first ON rises (regression_id, (recovered IS NOT NULL), unconfirmed, ratio DESC, id);

ALTER TABLE regressions
    -- A muted regression and an open one may share a range.
    DROP CONSTRAINT regressions_series_from_revision_to_revision_key,
    ADD merged_into bigint REFERENCES regressions,
    -- What people set is in `triage`. This is `closed` too while no rise stands.
    ADD state text NOT NULL DEFAULT 'open',
    -- These sum up its rises, so that a list need not read them.
    ADD line_count bigint NOT NULL DEFAULT 0,
    ADD kernels text [] NOT NULL DEFAULT '{}',
    ADD targets text [] NOT NULL DEFAULT '{}';

CREATE INDEX regressions_of_series ON regressions (series);

CREATE FUNCTION sum_up_rises(regression bigint) RETURNS void LANGUAGE sql AS $$
    UPDATE regressions SET (line_count, kernels, targets) = (
        SELECT count(*), coalesce(array_agg(DISTINCT kernel), '{}'), coalesce(array_agg(DISTINCT target), '{}')
        FROM rises JOIN lines ON lines.id = line_id WHERE regression_id = regression)
    WHERE id = regression
$$;

SELECT sum_up_rises(id) FROM regressions;

UPDATE regressions
SET state = CASE WHEN EXISTS (SELECT FROM rises WHERE regression_id = regressions.id AND recovered IS NULL)
            THEN triage ELSE 'closed' END;

CREATE TABLE regression_events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    regression_id bigint NOT NULL REFERENCES regressions,
    happened timestamptz NOT NULL DEFAULT now(),
    -- Null if it followed from the results.
    author text,
    action text NOT NULL,
    note text NOT NULL
);

CREATE INDEX regression_events_in_order ON regression_events (regression_id, id);

-- The names of a sweep's kernels, variants and targets, in lower case, for searching. The sweeps of a series share a row.
CREATE TABLE name_lists (hash bytea PRIMARY KEY, names text NOT NULL);

ALTER TABLE sweeps ADD name_list bytea;

CREATE FUNCTION list_names(sweep bigint) RETURNS void LANGUAGE sql AS $$
    WITH listed AS (
        SELECT lower(coalesce(string_agg(item ->> 'name', ' '), '')) AS names
        -- Postgres cannot look into JSON that holds a NUL.
        FROM sweeps, json_each(replace(plan::text, '\u0000', '\u0020')::json -> 'sweep') AS part,
             json_array_elements(CASE WHEN part.key IN ('kernel', 'variant', 'target') THEN part.value END) AS item
        WHERE id = sweep),
    hashed AS (SELECT sha256(convert_to(names, 'UTF8')) AS hash, names FROM listed),
    kept AS (INSERT INTO name_lists SELECT * FROM hashed ON CONFLICT DO NOTHING)
    UPDATE sweeps SET name_list = hash FROM hashed WHERE id = sweep
$$;

SELECT list_names(id) FROM sweeps;
