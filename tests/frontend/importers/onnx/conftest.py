import os

collect_ignore = [] if os.environ.get("PULLBACK_THOROUGH") == "1" else ["test_hub_models.py"]  # it downloads
