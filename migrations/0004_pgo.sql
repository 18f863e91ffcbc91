-- A profile-guided sweep has a build for each of a kernel's points. In any other, one build serves them all.
ALTER TABLE builds
    ADD point integer NOT NULL DEFAULT 0,
    DROP CONSTRAINT builds_sweep_id_target_kernel_variant_key,
    ADD UNIQUE (sweep_id, target, kernel, variant, point);
