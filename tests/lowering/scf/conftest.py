import os

# It needs mlir-opt and mlir-runner on the PATH: see docs/loops.md.
collect_ignore = [] if os.environ.get("PULLBACK_THOROUGH") else ["test_mlir_runner.py"]
