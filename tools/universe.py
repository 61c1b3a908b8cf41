"""The `xdsl.universe` plugin, through which stock `xdsl-opt` finds our dialects and passes."""

from functools import partial

from xdsl.transforms import get_all_passes
from xdsl.universe import Universe

from ..dialects.syntax.text import our_dialects
from ..lowering import stages  # noqa: F401 - it registers them
from ..passes.manager.registry import PASSES, pass_named

UNIVERSE = Universe(
    all_dialects=our_dialects(),
    all_passes={name: partial(pass_named, name) for name in PASSES.keys() - get_all_passes()},
)
