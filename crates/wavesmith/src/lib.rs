//! An assembler and linker for AMD GPUs.
