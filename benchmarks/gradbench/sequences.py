"""The evals lstm, llsq and ode."""

import math

import numpy as np

# lstm: stacked LSTM cells with diagonal weights. `cells` is [layer, weight or bias, gate, bit].


def lstm_inputs(layers, length, bits=14):
    r = np.random.default_rng(4)
    text = r.integers(2, size=(length, bits)).astype(float)
    return r.random((layers, 2, 4, bits)), r.random((3, bits)), r.random((layers, 2, bits)), text


def lstm_step(xp, cells, outer, state, x, target):

    def sigmoid(a):
        return 1 / (1 + xp.exp(-a))

    x, after = x * outer[0], []
    for (w, b), (hidden, cell) in zip(cells, state):
        forget, enter = sigmoid(x * w[0] + b[0]), sigmoid(hidden * w[1] + b[1])
        leave, change = sigmoid(x * w[2] + b[2]), xp.tanh(hidden * w[3] + b[3])
        cell = cell * forget + enter * change
        x = leave * xp.tanh(cell)
        after.append((x, cell))
    y = x * outer[1] + outer[2]
    return after, xp.sum(target * (y - xp.log(xp.sum(xp.exp(y)) + 2)))


def lstm_vec(lib):
    def f(cells, outer, state, text):
        state, total = [(layer[0], layer[1]) for layer in state], 0.0
        if lib.lax:

            def step(state, pair):
                return lstm_step(lib.xp, cells, outer, state, *pair)

            total = lib.lax.scan(step, state, (text[:-1], text[1:]))[1].sum()
        else:
            for t in range(len(text) - 1):
                state, term = lstm_step(np, cells, outer, state, text[t], text[t + 1])
                total += term
        return -total / text[1:].size

    return f


def sigmoid(a):
    return 1 / (1 + math.exp(-a))


def lstm_loop(cells, outer, state, text):
    length, bits = text.shape
    state, y, total = state.copy(), np.zeros(bits), 0.0
    for t in range(length - 1):
        for i in range(bits):
            y[i] = text[t, i] * outer[0, i]
        for layer in range(len(cells)):
            w, b = cells[layer]
            for i in range(bits):
                x, hidden = y[i], state[layer, 0, i]
                forget, enter = sigmoid(x * w[0, i] + b[0, i]), sigmoid(hidden * w[1, i] + b[1, i])
                leave, change = sigmoid(x * w[2, i] + b[2, i]), math.tanh(hidden * w[3, i] + b[3, i])
                state[layer, 1, i] = state[layer, 1, i] * forget + enter * change
                state[layer, 0, i] = y[i] = leave * math.tanh(state[layer, 1, i])
        mass = 2.0
        for i in range(bits):
            y[i] = y[i] * outer[1, i] + outer[2, i]
            mass += math.exp(y[i])
        norm = math.log(mass)
        for i in range(bits):
            total += text[t + 1, i] * (y[i] - norm)
    return -total / ((length - 1) * bits)


LSTM = {"vec": lstm_vec, "loop": lambda lib: lstm_loop}


# llsq: a polynomial fitted to sign(t). The grid is an argument, so that no power of it is computed while tracing.


def llsq_inputs(n, m):
    return np.random.default_rng(5).random(m), -1 + np.arange(n) * 2 / (n - 1)


def llsq_vec(lib):
    return lambda x, t: 0.5 * lib.xp.sum((lib.xp.sign(t) - t[:, None] ** np.arange(len(x)) @ x) ** 2)


def llsq_horner(lib):
    def f(x, t):
        fit = lib.xp.zeros_like(t)
        for j in range(len(x) - 1, -1, -1):
            fit = fit * t + x[j]
        return 0.5 * lib.xp.sum((lib.xp.sign(t) - fit) ** 2)

    return f


def llsq_loop(x, t):
    total = 0.0
    for i in range(len(t)):
        error, power = np.sign(t[i]), 1.0
        for j in range(len(x)):
            error -= x[j] * power
            power *= t[i]
        total += error * error
    return total / 2


LLSQ = {"vec": llsq_vec, "horner": llsq_horner, "loop": lambda lib: llsq_loop}


# ode: y0' = x0 and yi' = xi y(i-1), by RK4 up to t = 2. GradBench asks for the gradient of the last element, but at its
# sizes that is exactly zero (a step reaches four elements further). Element 19 is added, so that checks can fail.

STEPS, WATCHED = 100, 19


def ode_vec(lib):
    xp, h = lib.xp, 2 / STEPS

    def f(x):

        def slope(y):
            return x * xp.concatenate([np.ones(1), y[:-1]])

        def step(y):
            a = slope(y)
            b = slope(y + h / 2 * a)
            c = slope(y + h / 2 * b)
            return y + h / 6 * (a + 2 * b + 2 * c + slope(y + h * c))

        y = xp.zeros_like(x)
        if lib.lax:
            y = lib.lax.fori_loop(0, STEPS, lambda _, y: step(y), y)
        else:
            for _ in range(STEPS):
                y = step(y)
        return y[-1] + y[WATCHED]

    return f


def ode_slope(x, y):
    out = np.zeros(len(x))
    out[0] = x[0]
    for i in range(1, len(x)):
        out[i] = x[i] * y[i - 1]
    return out


def ode_loop(x):
    n, h = len(x), 2 / STEPS
    y, ahead = np.zeros(n), np.zeros(n)
    for _ in range(STEPS):
        a = ode_slope(x, y)
        for i in range(n):
            ahead[i] = y[i] + h / 2 * a[i]
        b = ode_slope(x, ahead)
        for i in range(n):
            ahead[i] = y[i] + h / 2 * b[i]
        c = ode_slope(x, ahead)
        for i in range(n):
            ahead[i] = y[i] + h * c[i]
        d = ode_slope(x, ahead)
        for i in range(n):
            y[i] += h / 6 * (a[i] + 2 * b[i] + 2 * c[i] + d[i])
    return y[-1] + y[WATCHED]


ODE = {"vec": ode_vec, "loop": lambda lib: ode_loop}
