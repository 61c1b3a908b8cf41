"""The evals det, particle and saddle, which nest calls or derivatives."""

import math

import numpy as np

# det: expansion by minors, with all of its n! terms


def det_vec(lib):
    def f(A):
        """All the minors of one depth at once. NumPy lists their columns while tracing."""
        n = len(A)
        levels = [np.arange(n)[None]]
        for m in range(n, 1, -1):
            others = np.array([np.delete(np.arange(m), j) for j in range(m)])
            levels.append(levels[-1][:, others].reshape(-1, m - 1))
        minors = A[n - 1][levels[-1][:, 0]]
        for row in range(n - 2, -1, -1):
            m = n - row
            minors = lib.xp.sum((-1.0) ** np.arange(m) * A[row][levels[row]] * minors.reshape(-1, m), axis=1)
        return minors[0]

    return f


def det_minor(A, row, columns):
    """`columns` lists those that remain, four bits to each, so that a call costs no more than its own columns."""
    if row == len(A) - 1:
        return A[row, columns]
    total, sign, place = 0.0, 1.0, 1
    for _ in range(len(A) - row):
        rest = columns % place + columns // (16 * place) * place
        total += sign * A[row, columns // place % 16] * det_minor(A, row + 1, rest)
        sign, place = -sign, place * 16
    return total


def det_loop(lib):
    # The start is traced, since the first release would unroll all n! calls on Python's own integers.
    return lambda A: det_minor(A, lib.module.asarray(0), lib.module.asarray(sum(j << 4 * j for j in range(len(A)))))


DET = {"vec": det_vec, "loop": det_loop}


# particle and saddle: derivatives inside derivatives, through gradient descent with an adaptive step


def descend(lib, f, gradient, x):
    """The step doubles after ten successes and halves after a failure."""
    xp = lib.xp

    def norm(v):
        return xp.sqrt(xp.sum(v * v))

    value, slope, step, successes = f(x), gradient(x), 1e-5, 0
    if lib.lax:

        def attempt(x, value, slope, step, successes, _):
            y = x - step * slope
            done, found = norm(x - y) <= 1e-5, f(y)

            def accept():
                return y, found, gradient(y), step, successes + 1, done

            return lib.lax.cond((found < value) & ~done, accept, lambda: (x, value, slope, step / 2, 0, done))

        def grow(x, value, slope, step, _, done):
            return (x, value, slope, step * 2, 0, done)

        def trip(s):
            return lib.lax.cond(s[4] == 10, grow, attempt, *s)

        return lib.lax.while_loop(lambda s: (norm(s[2]) > 1e-5) & ~s[5], trip, (x, value, slope, step, 0, False))[0]
    while norm(slope) > 1e-5:
        if successes == 10:
            step, successes = 2 * step, 0
            continue
        y = x - step * slope
        if norm(x - y) <= 1e-5:
            break
        found = f(y)
        if found < value:
            x, value, slope, successes = y, found, gradient(y), successes + 1
        else:
            step, successes = step / 2, 0
    return x


def by_mode(lib, mode, f):
    """The gradient of a function of a short vector. JAX cannot reverse a `while`, so it goes forward around one."""
    if mode == "r":
        return lib.grad(f)
    return lambda x: lib.xp.stack([lib.jvp(f, (x,), (e,))[1] for e in np.eye(len(x))])


def particle_miss(lib, mode, w):
    xp, dt = lib.xp, 0.1
    charges = xp.array([[10.0, 10.0 - w[0]], [10.0, 0.0]])
    field = by_mode(lib, mode, lambda x: xp.sum(1 / xp.sqrt(xp.sum((x - charges) ** 2, axis=1))))
    x, v = np.array([0.0, 8.0]), np.array([0.75, 0.0])
    if lib.lax:

        def move(s):
            return (s[0] + dt * s[1], s[1] - dt * field(s[0]))

        x, v = lib.lax.while_loop(lambda s: s[0][1] + dt * s[1][1] > 0, move, (x, v))
    else:
        while x[1] + dt * v[1] > 0:
            x, v = x + dt * v, v - dt * field(x)
    return (x[0] - x[1] / v[1] * v[0]) ** 2


def particle_miss_scalar(lib, mode, w):
    def potential(x, y):
        return 1 / math.sqrt((x - 10) ** 2 + (y - 10 + w[0]) ** 2) + 1 / math.sqrt((x - 10) ** 2 + y**2)

    x, y, u, v, dt = 0.0, 8.0, 0.75, 0.0, 0.1
    while y + dt * v > 0:
        gx, gy = lib.grad(potential, (0, 1))(x, y)
        x, y, u, v = x + dt * u, y + dt * v, u - dt * gx, v - dt * gy
    return (x - y / v * u) ** 2


def particle(modes, miss=particle_miss):
    def form(lib):

        def f(w):
            return miss(lib, modes[1], w)

        return lambda w: descend(lib, f, by_mode(lib, modes[0] if not lib.lax else "f", f), w)

    return form


def saddle(modes):
    def form(lib):
        xp = lib.xp

        def payoff(x, y):
            return xp.sum(x * x) - xp.sum(y * y)

        def f(start):
            def reply(x):

                def loss(y):
                    return -payoff(x, y)

                return descend(lib, loss, by_mode(lib, modes[1], loss), start)

            def worst(x):
                return payoff(x, reply(x))

            x = descend(lib, worst, by_mode(lib, modes[0] if not lib.lax else "f", worst), start)
            return xp.concatenate([x, reply(x)])

        return f

    return form
