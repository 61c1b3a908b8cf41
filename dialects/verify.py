"""The verifier of whole modules."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from .errors import BadType, named


def verify(module: ModuleOp) -> None:
    for op in module.walk(region_first=True):
        try:
            op.verify_()
        except VerifyException as error:
            raise BadType(str(error)).at(named(op.location, op.name)) from None
