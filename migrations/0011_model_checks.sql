-- How the model of a machine's core fared against that machine.
CREATE TABLE model_checks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    machine_id bigint NOT NULL REFERENCES machines,
    figures json NOT NULL,
    recorded timestamptz NOT NULL DEFAULT now()
);
