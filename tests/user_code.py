"""Penalties and modules of the kind that a user would write."""

import os
import signal

import torch
from torch import nn


def half_square(weights):
    return sum(weight.square().sum() for weight in weights) / 2


def quartic(weights, power=4):
    return sum(weight.abs().pow(power).sum() for weight in weights)


def branching(weights):
    return half_square(weights) if weights[0].sum() < 1e9 else weights[0].sum()


def not_a_scalar(weights):
    return weights[0]


def plain(n_inputs, n_outputs, width=8):
    return nn.Sequential(nn.Linear(n_inputs, width), nn.Tanh(), nn.Linear(width, n_outputs))


def dropping(n_inputs, n_outputs):
    return nn.Sequential(nn.Linear(n_inputs, 8), nn.Dropout(0.2), nn.Linear(8, n_outputs))


def wrong_shape(n_inputs, n_outputs):
    return nn.Linear(n_inputs, n_outputs + 1)


class Normalized(nn.Module):
    def __init__(self, n_inputs, n_outputs):
        super().__init__()
        self.first, self.last = nn.Linear(n_inputs, 6, bias=False), nn.Linear(6, n_outputs)
        self.batch_norm, self.layer_norm = nn.BatchNorm1d(6), nn.LayerNorm(6)

    def forward(self, x):
        return self.last(self.layer_norm(torch.tanh(self.batch_norm(self.first(x)))))


class Fragile(nn.Linear):
    """Passes the checks, which use four rows, and then raises or dies in training."""

    def __init__(self, n_inputs, n_outputs, fate="lives"):
        super().__init__(n_inputs, n_outputs)
        self.fate = fate

    def forward(self, x):
        if len(x) > 4 and self.fate == "raises":
            raise ZeroDivisionError("a fault in the module")
        if len(x) > 4 and self.fate == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        return super().forward(x)
