"""Writes functions.md from the tables of the front end: `python docs/generate_functions.py`."""

import importlib
import inspect
import pkgutil
import textwrap
from pathlib import Path

import numpy as np

from pullback.frontend import scipy
from pullback.frontend.numpy.converted import source_of
from pullback.frontend.python.calling.idioms import IDIOMS
from pullback.frontend.tracing.tracer import FUNCTIONS, SAME_AS_FUNCTION, UFUNCS, Tracer

INTRODUCTION = """\
# Functions of NumPy and SciPy

<!-- Written by docs/generate_functions.py from the code. Edit that, and run it. -->

The functions on this page take traced values. So do Python's operators, basic and advanced indexing, and
`x[key] = value`. Any function takes values that are not traced. One that is not listed is
[traced through](python.md#libraries) if it is written in Python outside NumPy, and is otherwise an error that names it
and your line. So is an option that is not supported.

```python
import numpy as np
import pullback as pb
from scipy import integrate


def area(heights):
    profile = np.polynomial.Polynomial(np.r_[0, heights])
    grid = np.linspace(0, 1, 51)
    return integrate.simpson(np.vectorize(lambda y: y if y > 0 else 0.0)(profile(grid)), x=grid)


assert np.allclose(pb.grad(area)(np.array([1.0, 0.0])), [1 / 2, 1 / 3])
```

- Ufuncs take `out=`, `where=` and `dtype=`. Binary ones have `outer`, `reduce`, `accumulate`, `reduceat` and `at`.
- A traced mask, traced slice bounds, `nonzero`, `bincount`, `unique` and the set functions give dynamic extents.
- Slices, transposes, flips and splits are views, as in NumPy. `reshape` and `ravel` may or may not be, so once either
  array has been assigned to, reading the other is an error. `flags` and `order="K"` work where tracing can tell how
  NumPy would lay the array out.
- Every sort is stable, and takes time in proportion to the length. `partition` sorts.
- A polynomial with traced coefficients keeps the leading ones that are 0, since they have gradients. NumPy drops them.
- `vectorize` and `apply_along_axis` become loops. If your function gives an integer on one path and a float on another,
  the result holds floats, where NumPy would go by the first element.
- A traced array has `__array_namespace__`, which gives `numpy`. So libraries written for the array API accept it.
"""

TRACED_THROUGH = {
    "numpy": "c_ fromfunction identity mgrid ogrid r_",
    "numpy.polynomial": "Chebyshev Hermite HermiteE Laguerre Legendre Polynomial chebyshev hermite hermite_e laguerre "
    "legendre polynomial",
    "scipy.interpolate": "CubicHermiteSpline CubicSpline interp1d PchipInterpolator PPoly",
    "scipy.ndimage": "gaussian_filter gaussian_filter1d gaussian_gradient_magnitude laplace sobel uniform_filter",
    "scipy.sparse": "coo_array csc_array csr_array dia_array",
    "scipy.special": "softplus",
    "scipy.stats": "dirichlet_multinomial multivariate_t wishart",
    "scipy.integrate": "cumulative_simpson cumulative_trapezoid fixed_quad romb simpson trapezoid",
}
"""These work as they are written, so no table has them."""
NOTES = {
    "scipy.sparse": "A matrix of plain numbers multiplies a traced array: see [Solvers](solvers.md#sparse-matrices).",
    "scipy.stats": "`rv_continuous` and `rv_discrete` stand for their distributions, such as `norm` and `poisson`. "
    "[SciPy](scipy.md#scipystats) says which of their methods work.",
}
OTHER_MODULES = "math", "cmath", "numpy.linalg", "numpy.fft", "numpy.lib.stride_tricks"
OTHER_MODULES += "scipy.sparse.linalg", "scipy.spatial.distance"


def scipy_subpackages():
    """Importing ours fills the tables."""
    names = [module.name for module in pkgutil.iter_modules(scipy.__path__)]
    for name in names:
        importlib.import_module(f"{scipy.__name__}.{name}")
    return [f"scipy.{name}" for name in names if not name.startswith("_") and name != "converted"]


def is_registered(x):
    tables = UFUNCS, FUNCTIONS, IDIOMS, scipy.VERSIONS
    return x is np.vectorize or bool(source_of(x)) or (type(x).__hash__ and any(x in table for table in tables))


def has_registered_methods(cls):
    return any(is_registered(member) for member in vars(cls).values() if callable(member))


def is_supported(x):
    """An object that inherits registered methods is left to its base, as `stats.norm` is to `rv_continuous`."""
    if inspect.isclass(x) or not type(x).__module__.startswith("scipy."):
        return is_registered(x) or (inspect.isclass(x) and has_registered_methods(x))
    own, *bases = map(has_registered_methods, type(x).__mro__)
    return is_registered(x) or (own and not any(bases))


def supported(module_name):
    module = importlib.import_module(module_name)
    public = {name: vars(module).get(name) for name in getattr(module, "__all__", dir(module)) if name[0] != "_"}
    found = {name for name, x in public.items() if is_supported(x)} - {"ndarray"}
    return found | set(TRACED_THROUGH.get(module_name, "").split())


def array_members():
    own = {name for name in dir(np.ndarray) if name[0] != "_"}
    return {
        name for name in own if name in {*vars(Tracer), *SAME_AS_FUNCTION} or getattr(np.ndarray, name) in FUNCTIONS
    }


def section(title, names):
    listed = ", ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name)))
    text = f"{listed}. {NOTES.get(title, '')}"
    return f"## {title}\n\n{textwrap.fill(text, 120)}\n"


def pages():
    modules = {*scipy_subpackages(), *TRACED_THROUGH, *OTHER_MODULES}
    lists = {name: supported(name) for name in modules} | {"numpy.ndarray": array_members()}
    titles = sorted(filter(lists.get, lists), key=lambda title: ("math" in title, title))
    sections = [section(title, lists[title]) for title in titles]
    return {Path(__file__).with_name("functions.md"): "\n".join([INTRODUCTION, *sections])}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
