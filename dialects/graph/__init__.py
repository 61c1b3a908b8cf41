"""The graph dialect: Relay's language of named operators, control flow, closures, data types and references."""

from ..core.operators import class_names
from ..core.types import AdtType, RefType, VarType
from ..tensor import ConstantOp as ConstantOp
from .arithmetic import *  # noqa: F403
from .bytes import BitcastOp as BitcastOp
from .callbacks import CallbackOp as CallbackOp
from .complex_parts import *  # noqa: F403
from .control import IfOp as IfOp
from .control import YieldOp as YieldOp
from .creation import *  # noqa: F403
from .data import *  # noqa: F403
from .dynamic import *  # noqa: F403
from .elementary import *  # noqa: F403
from .fourier import FftOp as FftOp
from .fourier import IrfftOp as IrfftOp
from .fourier import RfftOp as RfftOp
from .functions import *  # noqa: F403
from .gathering import *  # noqa: F403
from .indexing import *  # noqa: F403
from .joining import *  # noqa: F403
from .linalg import *  # noqa: F403
from .logic import *  # noqa: F403
from .loops import *  # noqa: F403
from .nn import *  # noqa: F403
from .patterns import MatchOp as MatchOp
from .products import *  # noqa: F403
from .reductions import *  # noqa: F403
from .references import *  # noqa: F403
from .roots import *  # noqa: F403
from .shapes import *  # noqa: F403
from .sorting import *  # noqa: F403

__all__ = ["AdtType", "RefType", "VarType", *class_names("graph")]  # pyright: ignore[reportUnsupportedDunderAll]
