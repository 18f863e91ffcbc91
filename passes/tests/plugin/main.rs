//! Builds the plugin with each supported LLVM and tests it through opt and clang.

mod differential;
mod filecheck;
mod llvm;
mod machine;
