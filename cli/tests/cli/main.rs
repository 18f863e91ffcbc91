//! Runs `payoff` as a user would, against real Postgres, clang and QEMU.

mod builds;
mod commands;
mod counted;
mod dashboards;
mod failures;
mod farm;
mod formats;
mod gate;
mod lifecycle;
mod measured;
mod mistakes;
mod modelled;
mod policies;
mod support;
mod transforms;
