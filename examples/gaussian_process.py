"""Fits a Gaussian process by its marginal likelihood. The code is plain SciPy, and the gradient is compiled from it."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

import pullback as pb

TRUE_PARAMETERS = {"amplitude": 1.5, "length": 0.6, "noise": 0.2}


def matern(a, b, amplitude, length):
    r = np.sqrt(5) * cdist(a / length, b / length)
    return amplitude**2 * (1 + r + r**2 / 3) * np.exp(-r)


def factorize(x, amplitude, length, noise):
    covariance = matern(x, x, amplitude, length)
    covariance[np.diag_indices_from(covariance)] += noise**2
    return linalg.cho_factor(covariance, lower=True)


def negative_log_likelihood(logarithms, x, y):
    factor = factorize(x, *np.exp(logarithms))
    return 0.5 * y @ linalg.cho_solve(factor, y) + np.log(np.diag(factor[0])).sum() + 0.5 * len(y) * np.log(2 * np.pi)


def predict(points, x, y, amplitude, length, noise):
    """The mean and the standard deviation of the function at these points."""
    factor, cross = factorize(x, amplitude, length, noise), matern(x, points, amplitude, length)
    weights = linalg.cho_solve(factor, cross)
    return y @ weights, np.sqrt(amplitude**2 - np.sum(cross * weights, axis=0))


def simulate(rng):
    """A function drawn from the process, and noisy samples of it that leave a gap."""
    amplitude, length, noise = TRUE_PARAMETERS.values()
    points = np.linspace(0, 20, 600)[:, None]
    truth = rng.multivariate_normal(np.zeros(600), matern(points, points, amplitude, length), method="cholesky")
    seen = rng.choice(np.flatnonzero(abs(points[:, 0] - 12) > 1), 400, replace=False)
    return points, truth, points[seen], truth[seen] + noise * rng.normal(size=len(seen))


def plot(points, truth, x, y, mean, deviation, path):
    figure = Figure(figsize=(10, 4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(points[:, 0], mean - 2 * deviation, mean + 2 * deviation, alpha=0.25, label="two deviations")
    axes.plot(points, mean, label="mean")
    axes.plot(points, truth, "--", color="black", linewidth=1, label="true")
    axes.plot(x, y, ".", label="samples")
    axes.legend(ncols=4)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("build/gaussian_process.png"), help="where to save the plot")
    options = parser.parse_args(argv)
    points, truth, x, y = simulate(np.random.default_rng(0))
    objective = pb.jit(pb.value_and_grad(negative_log_likelihood))
    fit = optimize.minimize(objective, np.zeros(3), (x, y), "L-BFGS-B", jac=True, bounds=[(-5, 5)] * 3)
    parameters = dict(zip(TRUE_PARAMETERS, np.exp(fit.x)))
    print(f"log likelihood {-fit.fun:.2f} after {fit.nfev} gradients")
    for name, value in parameters.items():
        print(f"{name:10} {value:5.2f}   true {TRUE_PARAMETERS[name]}")
    plot(points, truth, x, y, *predict(points, x, y, **parameters), options.plot)
    print(f"The posterior is plotted in {options.plot}.")
    return parameters


if __name__ == "__main__":
    main()
