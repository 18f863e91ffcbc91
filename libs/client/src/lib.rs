//! Runs a plan here or on a farm, and reads the results back. Start at [`farm::Farm`].

pub mod calibration;
pub mod client;
pub mod doctor;
pub mod farm;
pub mod local;
pub mod model_check;
pub mod observer;
pub mod shipping;
