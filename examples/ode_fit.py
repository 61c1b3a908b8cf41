"""Fits a predator-prey model to noisy counts, through an adaptive-step solver written in plain Python."""

import numpy as np

import pullback as pb
from pullback import optim

TRUE_RATES = np.array([1.5, 1.0, 3.0, 1.0])
TIMES = np.linspace(0.1, 3, 30)


def lotka_volterra(y, rates):
    prey, predators = y
    return np.array([prey * (rates[0] - rates[1] * predators), predators * (rates[3] * prey - rates[2])])


def bogacki_shampine(y, h, rates):
    """One step of third order, and an estimate of its error."""
    k1 = lotka_volterra(y, rates)
    k2 = lotka_volterra(y + h / 2 * k1, rates)
    k3 = lotka_volterra(y + 3 * h / 4 * k2, rates)
    end = y + h * (2 * k1 + 3 * k2 + 4 * k3) / 9
    k4 = lotka_volterra(end, rates)
    return end, np.max(np.abs(h * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * k4) / 72))


def solve(rates, tolerance=1e-6):
    """The populations at each of the times. How many steps that takes depends on the rates."""
    y, t, h = np.ones(2), 0.0, 0.01
    path = np.zeros((len(TIMES), 2))
    for i, until in enumerate(TIMES):
        while t < until:
            step = min(h, until - t)
            proposal, error = bogacki_shampine(y, step, rates)
            if error <= tolerance:
                y, t = proposal, t + step
            # The solution hardly depends on the sizes of the steps, so their derivatives are not worth having.
            h = pb.stop_gradient(step * min(5.0, 0.9 * (tolerance / (error + 1e-30)) ** (1 / 3)))
        path[i] = y
    return path


def loss(log_rates, counts):
    return np.mean((np.log(solve(np.exp(log_rates))) - np.log(counts)) ** 2)


def main():
    counts = solve(TRUE_RATES) * np.random.default_rng(0).lognormal(0, 0.02, (len(TIMES), 2))
    optimizer = optim.adam(0.03)

    @pb.jit
    def step(log_rates, state):
        value, gradient = pb.value_and_grad(loss)(log_rates, counts)
        updates, state = optimizer.update(gradient, state, log_rates)
        return optim.apply_updates(log_rates, updates), state, value

    log_rates = np.log([1.0, 1.5, 2.0, 0.5])
    state = optimizer.init(log_rates)
    for i in range(601):
        log_rates, state, value = step(log_rates, state)
        if i % 100 == 0:
            print(f"step {i:3}  loss {value:.5f}  rates {np.exp(log_rates).round(3)}")
    print(f"the true rates are {TRUE_RATES}")
    return np.exp(log_rates)


if __name__ == "__main__":
    main()
