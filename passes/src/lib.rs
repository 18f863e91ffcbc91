//! The source of the LLVM pass plugin, and the names of its transforms.
