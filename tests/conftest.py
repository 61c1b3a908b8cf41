import gc
import os
import shutil
import tempfile
import zlib

import numpy as np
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


def pytest_runtest_logfinish():
    """What outlives a test is mostly in the compiler's caches, and need not be scanned again either."""
    if gc.get_count()[2] >= 4:
        gc.collect()
        gc.freeze()


@pytest.fixture(autouse=True)
def _own_random_numbers(request):
    """A generator that a file's tests share gives each the same numbers, whichever tests have run before it."""
    for position, shared in enumerate(x for x in vars(request.module).values() if type(x) is np.random.Generator):
        shared.bit_generator.state = np.random.PCG64([position, zlib.crc32(request.node.name.encode())]).state
