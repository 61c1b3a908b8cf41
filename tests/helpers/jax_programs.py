"""Functions as users of JAX write them, each with the shapes of its arguments."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy import special

PROGRAMS = {}


def program(*shapes):
    def register(f):
        PROGRAMS[f.__name__] = f, shapes
        return f

    return register


def positions(x, limit):
    """Integers from -1 to `limit`, so that some lie outside an axis of that extent."""
    return (jnp.abs(x) * 1000).astype(int) % (limit + 2) - 1


@program((3, 5), (5,))
def elementwise(x, y):
    a = jnp.tanh(x) * jnp.exp(y) - jnp.log1p(x * x) / (2 + jnp.cos(y)) + jnp.expm1(jnp.sin(x)) + jnp.tan(x / 9)
    b = lax.rsqrt(1 + y**2) + jnp.cbrt(x) + jnp.abs(x) ** y + jnp.arctan2(x, y) + jnp.fmod(x, y) + x % y
    c = jnp.floor(x) + jnp.ceil(x) + jnp.round(x) + lax.round(x) + jnp.sign(x) + jnp.clip(x, -0.5, y * y)
    return a + b + c + jnp.where(jnp.isfinite(x) & ~(x > y), jnp.minimum(x, y), -x) + lax.clamp(-0.3, x, 0.4)


@program((7,))
def special_functions(x):
    u = jnp.tanh(x)
    inverse = jnp.arcsin(u) + jnp.arccos(u / 2) + jnp.arctan(x) + jnp.arcsinh(x) + jnp.arccosh(2 + u) + jnp.arctanh(u)
    errors = special.erf(x), special.erfc(4 * x), special.erfinv(u), special.gammaln(3 * x)
    return inverse + jnp.sinh(x) + jnp.cosh(x) + jnp.square(x) + jnp.exp2(x), *errors


@program((4, 6))
def activations(x):
    nn = jax.nn
    return nn.gelu(x) + nn.gelu(x, False) + nn.silu(x) + nn.softplus(x) + nn.elu(x) + nn.relu(x) + nn.log_softmax(x)


@program((2, 5, 4), (4, 6), (2, 6, 3))
def products(x, w, v):
    scores = jax.nn.softmax(jnp.einsum("btd,bsd->bts", x, x, precision="highest"))
    return jnp.einsum("bts,bsh,bhk->kb", scores, x @ w, v), jnp.outer(w[0], w[1]), w[0] @ w[1]


@program((2, 7, 6, 4), (3, 2, 4, 5), (3, 3, 2, 6))
def convolutions(x, w, v):
    def convolve(x, w, *arguments, **options):
        return lax.conv_general_dilated(x, w, *arguments, dimension_numbers=("NHWC", "HWIO", "NHWC"), **options)

    return (
        convolve(x, w, (2, 1), "SAME"),
        convolve(x, v, (1, 2), [(2, -1), (0, 3)], rhs_dilation=(2, 1), feature_group_count=2),
        lax.conv_transpose(x, w, (2, 3), "VALID"),
        jnp.convolve(x[0, :, 0, 0], w[:, 0, 0, 0]),
    )


@program((3, 4, 5))
def reductions(x):
    usual = x.sum((0, 2)), x.max(1), x.min(), x.prod(0), x.var(2), special.logsumexp(x, 1), (x > 0).any(0) * x
    return *usual, lax.reduce(x, -np.inf, lax.max, (1,)), x.argmax(1) * x[:, 0], x.argmin() * x[0, 0]


@program((3, 5), (3, 5))
def reduction_with_a_body(x, y):
    return lax.reduce((x, y), (0.0, 0.0), lambda a, b: (a[0] + b[0] + a[0] * b[0], a[1] + b[1]), (1,))


@program((2, 7, 6))
def windows(x):
    return (
        lax.reduce_window(x, -np.inf, lax.max, (1, 3, 2), (1, 2, 2), "SAME"),
        lax.reduce_window(x, np.inf, lax.min, (2, 2, 2), (1, 1, 1), "VALID"),
        lax.reduce_window(x, 0.0, lax.add, (1, 2, 3), (1, 2, 1), [(0, 0), (1, 2), (0, 1)], (1, 2, 1), (1, 1, 2)),
    )


@program((3, 6))
def running(x):
    return jnp.cumsum(x, 1), jnp.cumprod(x, 0), lax.cummax(x, 1, reverse=True), lax.cumlogsumexp(x, 1)


@program((5, 4), (3, 2))
def gathers(x, y):
    i = positions(y, 5)
    along = jnp.take_along_axis(x[:3], i, 1, mode="clip")
    windows = jax.vmap(lambda start: lax.dynamic_slice(x, (start, 1), (2, 3)))(i[:, 0])
    return x[i % 5], x[i[0] % 5, i[1] % 4], x.at[:, i].get(mode="fill", fill_value=2.0), along, windows


@program((5, 4), (6, 4))
def scatters(x, y):
    i, distinct = positions(y[:, 0], 5), jnp.array([3, 7, 0])
    rows = jax.vmap(lambda row, j, value: row.at[j].add(value))(x, i[:5], y[:5, 1])
    product = x.at[distinct].multiply(y[:3], unique_indices=True)
    return x.at[i].add(y), x.at[distinct].set(y[:3]), x.at[i].max(y), x.at[1:3, 2].set(y[0, :2]), rows, product


@program((5, 6), (2, 3))
def shapes(x, y):
    i = positions(y[0, 0], 5)
    moved = jnp.concatenate([x[::-2, 1:4].T, y, jnp.tril(x)[:1, :3]]).reshape(2, -1)
    padded = lax.pad(y, x[0, 0], [(1, -1, 2), (-1, 2, 0)])
    return moved, padded, lax.dynamic_slice(x, (i, 9), (2, 2)), lax.dynamic_update_slice(x, y, (i, i)), jnp.roll(x, i)


@program((3, 9), (3, 9))
def sorting(x, y):
    by_two = lax.sort((jnp.round(x), y, x), dimension=1, num_keys=2)
    return jnp.sort(x, 0), jnp.take_along_axis(y, jnp.argsort(-x), 1), lax.top_k(x, 4)[0], jnp.median(y), *by_two


@program((6, 3), (3, 3))
def loops(xs, w):
    def cell(h, x):
        h = jnp.tanh(h @ w + x)
        return h, h.sum()

    h, sums = lax.scan(cell, jnp.zeros(3), xs, reverse=True)
    return lax.fori_loop(2, 5, lambda i, h: jnp.sin(h) * xs[i], h), sums


@program((4,))
def branches(x):
    y = lax.cond(x[0] > 0, jnp.sin, lambda x: x * x, x)
    return lax.switch(positions(x[1], 3), [jnp.cos, jnp.exp, lambda y: y * x], y)


@program((4,))
def calls(x):
    scaled = lax.composite(lambda x, *, factor: jnp.sin(x) * factor, "my.scaled")
    return jax.checkpoint(jax.jit(jnp.cos))(lax.optimization_barrier(x)), lax.stop_gradient(
        scaled(jnp.ones(4), factor=2.0)
    ) * x


@program((6,))
def integers(x):
    n = (x * 1000).astype(jnp.int32)
    m = (
        n // 7
        + n % -5
        + lax.div(n, jnp.int32(3))
        + (n << 3)
        + (n >> 2)
        + lax.shift_right_logical(n, jnp.int32(27))
        + (~n ^ 5 | 9)
    )
    return x * (m + lax.population_count(n) + lax.clz(n) + jnp.abs(n) ** 2 + jnp.searchsorted(jnp.sort(x), x / 2))


@program((5, 3))
def random_numbers(x):
    first, second = jax.random.split(jax.random.key(7))
    kept = jax.random.bernoulli(first, 0.6, x.shape)
    return jnp.where(kept, x, 0) + x * jax.random.normal(second, x.shape) * jax.random.randint(first, (3,), -4, 9)


@program((4, 12))
def narrow_integers(x):
    small, unsigned = (x * 90).astype(jnp.int8), (x * 200).astype(jnp.uint8)
    mask = np.random.default_rng(0).random((3, 4, 12)) < 0.5
    fraction, exponent = jnp.frexp(
        lax.stop_gradient(x).astype(jnp.float32) * 0 + np.float32([[0.1], [-3], [1e30], [8]])
    )
    return x * (small * small + (unsigned - 7) // 3) * mask, x * fraction * exponent


@program((4,), (4,))
def complex_numbers(x, y):
    z = lax.complex(x, y).conj()
    return jnp.abs(z).sum() + jnp.fft.irfft(jnp.fft.rfft(x) * 1j).sum(where=x > 0)
