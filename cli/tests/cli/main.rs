//! Runs `payoff` as a user would, against real Postgres, clang and QEMU.

mod bisect;
mod builds;
mod checks;
mod commands;
mod compare;
mod counted;
mod counts;
mod dashboards;
mod descendants;
mod exchange;
mod failures;
mod farm;
mod formats;
mod gate;
mod latest;
mod lifecycle;
mod measured;
mod mistakes;
mod modelled;
mod pgo;
mod policies;
mod programs;
mod released;
mod smoke;
mod support;
mod transforms;
