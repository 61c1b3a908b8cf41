"""SciPy's universal functions."""

from __future__ import annotations

import numpy as np
from scipy import special

from ....dialects import graph
from ...numpy.common import floating
from ...tracing.tracer import apply
from .. import implements

implements(special.erf)(lambda x: apply(graph.ErfOp.of(), floating(x)))
implements(special.expit)(lambda x: apply(graph.SigmoidOp.of(), floating(x)))
implements(special.logit)(lambda p: np.log(p) - np.log1p(-p))
