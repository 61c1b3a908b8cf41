"""Samples a hierarchical model by Hamiltonian Monte Carlo. The density is plain SciPy, and a whole chain is compiled.

Thirty wards count infections. Each has a rate of its own, and the rates come from one distribution, so a ward with few
patients borrows strength from the others.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import pullback as pb

TRUE_PARAMETERS = {"mean": -3.0, "spread": 0.5, "dispersion": 4.0}
WARDS, LEAPS = 30, 20


def simulate(rng):
    """The true rates, and for each record its ward, its number of patients and its count."""
    mean, spread, dispersion = TRUE_PARAMETERS.values()
    rates = np.exp(rng.normal(mean, spread, WARDS))
    ward = np.repeat(np.arange(WARDS), np.geomspace(1, 40, WARDS).astype(int))
    patients = rng.integers(20, 200, len(ward))
    return rates, (ward, patients, rng.negative_binomial(dispersion, 1 / (1 + rates[ward] * patients / dispersion)))


def log_density(q, ward, patients, count):
    mean, spread, dispersion, log_rates = q[0], np.exp(q[1]), np.exp(q[2]), q[3:]
    prior = stats.norm.logpdf(mean, 0, 5) + stats.halfcauchy.logpdf(spread) + stats.gamma.logpdf(dispersion, 2, scale=5)
    prior += q[1] + q[2]  # for the change of variables
    wards = stats.norm.logpdf(log_rates, mean, spread).sum()
    expected = np.exp(log_rates)[ward] * patients
    return prior + wards + stats.nbinom.logpmf(count, dispersion, dispersion / (dispersion + expected)).sum()


@pb.jit
def chain(q, step, kicks, thresholds, data):
    """A draw for each row of `kicks`, and the share of proposals that it accepted. Each coordinate has its own step."""
    draws, accepted = [], 0
    for kick, threshold in zip(kicks, thresholds):
        proposal, momentum = q, kick + step / 2 * pb.grad(log_density)(q, *data)
        for leap in range(LEAPS):
            proposal = proposal + step * momentum
            momentum = momentum + np.where(leap < LEAPS - 1, step, step / 2) * pb.grad(log_density)(proposal, *data)
        gain = log_density(proposal, *data) - log_density(q, *data) + (kick @ kick - momentum @ momentum) / 2
        if np.log(threshold) < gain:
            q, accepted = proposal, accepted + 1
        draws.append(q)
    return np.array(draws), accepted / len(kicks)


def sample(data, rng, length=2000):
    """The first two rounds find the posterior, and its width in each coordinate."""
    q, step = np.concatenate([[-3, 0, 0], np.full(WARDS, -3.0)]), np.full(3 + WARDS, 0.01)
    for _ in range(3):
        draws, accepted = chain(q, step, rng.normal(size=(length, len(q))), rng.random(length), data)
        q, step = draws[-1], 0.1 * draws[length // 2 :].std(0)
    return draws, accepted


def plot(parameters, rates, true_rates, data, path):
    ward, patients, count = data
    figure = Figure(figsize=(10, 6), layout="constrained")
    axes = figure.subplot_mosaic([list(parameters), ["rates"] * 3])
    for name, values in parameters.items():
        axes[name].hist(values, 40, density=True)
        axes[name].axvline(TRUE_PARAMETERS[name], color="black")
        axes[name].set(xlabel=name, yticks=[])
    low, middle, high = np.quantile(rates, [0.05, 0.5, 0.95], axis=0)
    axes["rates"].errorbar(range(WARDS), middle, [middle - low, high - middle], fmt="o", label="posterior, 90%")
    axes["rates"].plot(np.bincount(ward, count) / np.bincount(ward, patients), "x", label="the ward's counts alone")
    axes["rates"].plot(true_rates, "_", color="black", markersize=12, label="true")
    axes["rates"].set(xlabel="ward, from the fewest records to the most", ylabel="infections for each patient")
    axes["rates"].legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("build/hierarchical_hmc.png"), help="where to save the plots")
    options = parser.parse_args(argv)
    rng = np.random.default_rng(0)
    true_rates, data = simulate(rng)
    draws, accepted = sample(data, rng)
    parameters = dict(zip(TRUE_PARAMETERS, [draws[:, 0], *np.exp(draws[:, 1:3].T)]))
    print(f"{len(draws)} draws, {accepted:.0%} accepted")
    for name, values in parameters.items():
        print(f"{name:10} {values.mean():6.2f} ± {values.std():.2f}   true {TRUE_PARAMETERS[name]}")
    plot(parameters, np.exp(draws[:, 3:]), true_rates, data, options.plot)
    print(f"The posterior is plotted in {options.plot}.")
    return parameters, accepted


if __name__ == "__main__":
    main()
