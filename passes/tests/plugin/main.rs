//! Builds the plugin with each supported LLVM and tests it through opt and clang.

mod choose;
mod conditional_promotion;
mod differential;
mod filecheck;
mod gep_reassociation;
mod llvm;
mod machine;
mod min_finding;
