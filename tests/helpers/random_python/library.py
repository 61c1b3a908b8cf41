"""What the random programs call: ordinary helpers and classes, as a user's own module would have them."""

from dataclasses import dataclass

import numpy as np


def ping(y, depth):
    if depth <= 0:
        return y
    return np.sin(y) + pong(0.5 * y, depth - 1)


def pong(y, depth):
    return y * y if depth <= 0 else np.cos(ping(y, depth - 1))


def factorial(m):
    return 1 if m <= 1 else m * factorial(m - 1)


def fill(target, value):
    for place in range(len(target)):
        target[place] = value / (place + 1)


def smooth(target):
    target[1:-1] = (target[:-2] + target[2:]) / 2


def accumulate(target, source, weight=0.5):
    target *= 1 - weight
    target += weight * source
    return target


def first_above(values, limit):
    for place, value in enumerate(values):
        if value > limit:
            return place
    return -1


def checked_root(value):
    if value < 0:
        raise ValueError("deliberate: no real root")
    return np.sqrt(value + 0.1)


def halves(value, count):
    for _ in range(count):
        value = value / 2
        yield value


def adjustable(gain):
    def amplify(value):
        return gain * value

    def adjust(new):
        nonlocal gain
        gain = new

    return amplify, adjust


class Spring:
    def __init__(self, position):
        self.position, self.velocity, self.steps = position, 0.0, 0
        self.trail = np.zeros(4)

    def step(self, force):
        self.velocity += 0.1 * (force - self.position - self.velocity)
        self.position = self.position + 0.1 * self.velocity
        self.steps += 1

    def record(self):
        self.trail[self.steps % 4] = self.position

    @property
    def energy(self):
        return self.position**2 + self.velocity**2


@dataclass
class Point:
    across: float
    up: float

    def __add__(self, other):
        return Point((self.across + other.across) / 2, (self.up + other.up) / 2)


class Model:
    damping = 0.5

    def __init__(self):
        self.rate, self.weights, self.is_training = 0.3, np.array([0.2, -0.4, 0.6, 0.1]), True

    def __call__(self, values):
        y = np.tanh(self.weights @ values) * self.rate
        return y * self.damping if self.is_training else y
