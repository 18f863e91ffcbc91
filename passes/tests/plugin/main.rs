//! Builds the plugin with each supported LLVM and tests it through opt and clang.

mod choose;
mod clock;
mod conditional_promotion;
mod differential;
mod evl_reverse;
mod evl_reverse_ir;
mod filecheck;
mod gep_reassociation;
mod llvm;
mod machine;
mod min_finding;
mod min_finding_skips;
mod registration;
mod scalar_ir;
mod vector_ir;
mod vector_memory;
mod vector_memory_ir;
