import os

# It needs Debian's gcc-aarch64-linux-gnu and qemu-user.
collect_ignore = [] if os.environ.get("PULLBACK_THOROUGH") else ["test_aarch64.py"]
