"""Fits a GARCH(1,1) model by maximum likelihood: SciPy's optimiser on a compiled value, gradient and Hessian."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import pullback as pb

TRUE_PARAMETERS = np.array([0.1, 0.15, 0.75])


def simulate(steps, rng):
    floor, reaction, memory = TRUE_PARAMETERS
    variance, returns = 1.0, np.zeros(steps)
    for t in range(steps):
        returns[t] = math.sqrt(variance) * rng.normal()
        variance = floor + reaction * returns[t] ** 2 + memory * variance
    return returns


def constrained(free):
    """Any three numbers as the parameters of a stationary model."""
    persistence, share = expit(free[1]), expit(free[2])
    return np.array([math.exp(free[0]), persistence * share, persistence * (1 - share)])


def negative_log_likelihood(free, returns):
    """For each observation, and up to a constant."""
    floor, reaction, memory = constrained(free)
    variance, total = np.var(returns), 0.0
    for r in returns:
        total += math.log(variance) + r * r / variance
        variance = floor + reaction * r * r + memory * variance
    return total / (2 * len(returns))


def main():
    returns = simulate(20_000, np.random.default_rng(0))
    hessian = pb.jit(pb.hessian(negative_log_likelihood))
    value_and_gradient = pb.jit(pb.value_and_grad(negative_log_likelihood))
    fit = minimize(value_and_gradient, np.zeros(3), (returns,), "trust-exact", jac=True, hess=hessian, tol=1e-7)

    slopes = pb.jacobian(constrained)(fit.x)
    errors = np.sqrt(np.diag(slopes @ np.linalg.inv(len(returns) * hessian(fit.x, returns)) @ slopes.T))
    print(f"{fit.message} ({fit.nit} iterations)")
    for name, estimate, error, truth in zip(
        ("floor", "reaction", "memory"), constrained(fit.x), errors, TRUE_PARAMETERS
    ):
        print(f"{name:8} {estimate:.4f} ± {error:.4f}   true {truth}")
    return constrained(fit.x), errors


if __name__ == "__main__":
    main()
