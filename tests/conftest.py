import gc
import os
import shutil
import tempfile

import pytest


class _RootIsNotAPackage:
    """Stops pytest from importing the checkout's `__init__.py` under the folder's own name."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(self, path, parent):
        if path == parent.config.rootpath:
            return pytest.Dir.from_parent(parent, path=path)


def pytest_configure(config):
    config.pluginmanager.register(_RootIsNotAPackage())
    if not hasattr(config, "workerinput"):  # xdist's workers inherit the folder
        os.environ["PULLBACK_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="pullback-tests-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


def pytest_collection_finish(session):
    """IR is many small objects, which the collector would otherwise scan again and again, and all tests with them."""
    gc.freeze()
    gc.set_threshold(100_000)
