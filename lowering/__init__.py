"""From fused tensor programs to loop code and LLVM IR."""
