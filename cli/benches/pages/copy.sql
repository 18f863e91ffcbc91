-- Sweep 1 is a real sweep of a kernel, and sweep 2 one of programs. These functions add made-up copies of them.

CREATE FUNCTION pg_temp.copy_sweep(original bigint, copy bigint, settings jsonb) RETURNS void LANGUAGE sql AS $$
    INSERT INTO sweeps (id, name, plan, state, key, priority, series, revision) OVERRIDING SYSTEM VALUE
    SELECT copy, settings ->> 'name', jsonb_set(plan::jsonb, '{sweep}', plan::jsonb -> 'sweep' || settings),
           'finished', copy, 0, settings ->> 'series', settings ->> 'revision'
    FROM sweeps WHERE id = original;
    SELECT list_names(copy);
$$;

-- It has 40 points for each of `widest` values of n. Each 40th sweep makes another tenth of them 20% slower for good.
CREATE FUNCTION pg_temp.copy_kernel(sweep bigint, widest integer, settings jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.copy_sweep(1, sweep, settings);
    INSERT INTO builds (sweep_id, target, kernel, variant, state, released, outcome)
    SELECT sweep, target, kernel, variant, state, TRUE,
           jsonb_set(outcome::jsonb, '{built,code_hash}', to_jsonb((variant * sweep)::text))
    FROM builds WHERE sweep_id = 1;
    INSERT INTO comparisons (sweep_id, build_id, target, params, state, verdict, finding, machine_id)
    SELECT sweep, builds.id, 0, json_build_object('n', n, 'm', m), 'done', judged.verdict,
           real.finding || jsonb_build_object(
               'baseline_value', 100, 'value', 100 / speedup, 'speedup', speedup, 'low', speedup / 1.02,
               'high', speedup * 1.02, 'verdict', judged.verdict),
           real.machine_id
    FROM builds, (SELECT finding::jsonb, machine_id FROM comparisons WHERE id = 1 OFFSET 0) AS real,
         generate_series(1, widest) AS n, generate_series(1, 40) AS m,
         LATERAL (SELECT exp((50.0 * n / widest - m) / 40 + random() / 100)
                         / CASE WHEN sweep > 40 * (m % 10 + 1) THEN 1.2 ELSE 1 END AS speedup OFFSET 0) AS drawn,
         LATERAL (SELECT CASE WHEN speedup > 1.03 THEN 'faster' WHEN speedup < 0.97 THEN 'slower'
                              ELSE 'inconclusive' END AS verdict) AS judged
    WHERE (builds.sweep_id, variant) = (sweep, 1)
    ORDER BY n, m;
    UPDATE sweeps SET tally = tally(id) WHERE id = sweep;
$$;

-- It has each of the programs `times` over, under other names.
CREATE FUNCTION pg_temp.copy_programs(sweep bigint, times integer) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.copy_sweep(2, sweep, jsonb_build_object('name', 'programs', 'kernel', jsonb_agg(
        program || jsonb_build_object('name', concat(program ->> 'name', '-', copy)) ORDER BY place, copy)))
    FROM sweeps, jsonb_array_elements(plan::jsonb #> '{sweep,kernel}') WITH ORDINALITY AS listed (program, place),
         generate_series(1, times) AS copy
    WHERE id = 2;
    WITH built AS (
        INSERT INTO builds (sweep_id, target, kernel, variant, state, released, outcome)
        SELECT sweep, target, kernel * times + copy - 1, variant, state, TRUE, outcome
        FROM builds, generate_series(1, times) AS copy WHERE sweep_id = 2 RETURNING *),
    copies AS (
        SELECT built.id AS copy, builds.id AS original FROM built JOIN builds
        ON (builds.sweep_id, builds.kernel, builds.variant) = (2, built.kernel / times, built.variant)),
    changed AS (INSERT INTO changes SELECT copy, change FROM copies JOIN changes ON build_id = original)
    INSERT INTO comparisons (sweep_id, build_id, target, params, state, verdict, finding, machine_id)
    SELECT sweep, copy, target, params, state, verdict, finding, machine_id
    FROM copies JOIN comparisons ON build_id = original;
    UPDATE sweeps SET tally = tally(id) WHERE id = sweep;
$$;
