-- What a variant's build changed, set against its baseline's. It outlasts the artifacts that it was read from.
-- A build without a row is one of which that is not known.
CREATE TABLE changes (
    build_id bigint PRIMARY KEY REFERENCES builds ON DELETE CASCADE,
    -- Its triggers and its changed functions.
    change json NOT NULL
);
