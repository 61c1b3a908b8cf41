"""A small language, embedded in Python, for writing loop code.

```python
unit = Unit(Target.host())
with unit.function("total", [buffer(F32), scalar(I64)], [scalar(F32)], public=True) as (code, (x, n)):
    code.ret(*code.for_(0, n, 1, lambda i, total: [total + code.load(x, i)], [code.const(0, F32)]))
```

It builds upstream's func, scf, memref, vector, arith and math operations, and `low` ones where those end.
`Code` has layers: `Blocks` places operations, and `Arithmetic`, `ElementFunctions` and `MemoryAccess` choose them.
"""

from ...dialects.core.types import BOOL, F32, F64, I32, I64
from .control import Code
from .kinds import BYTE, RegType, buffer, kind_of, scalar, vector
from .reg import Reg, RegLike
from .unit import Unit

__all__ = [
    "BOOL",
    "BYTE",
    "F32",
    "F64",
    "I32",
    "I64",
    "Code",
    "Reg",
    "RegLike",
    "RegType",
    "Unit",
    "buffer",
    "kind_of",
    "scalar",
    "vector",
]
