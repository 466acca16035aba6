"""A transfer function as a sampled system, in units that suit any plant."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from evotab.control.settings import Control
from evotab.errors import UserError

# A simulation lasts this many times the sum of the plant's time constants, unless it is told.
TIME_CONSTANTS = 6


@dataclass(frozen=True)
class SampledPlant:
    """The plant under an input that is held between samples, which makes sampling exact."""

    step: np.ndarray
    """(order + 1, order + 1): from the state and the input to the next state and its output."""
    input_unit: float
    """The input that holds the output at 1, or, with an integrator, moves it by 1 in `pace`."""
    pace: float
    """The sum of the time constants of the poles and zeros, in seconds."""
    times: np.ndarray
    """(samples + 1,) in seconds, from 0."""
    zero: float | None
    """The slowest real zero in the right half-plane, which forces the output to undershoot."""

    @property
    def interval(self) -> float:
        return float(self.times[1])


def sample(settings: Control) -> SampledPlant:
    top, bottom = np.array(settings.plant.numerator), np.array(settings.plant.denominator)
    zeros = np.roots(top)
    roots = np.concatenate((zeros, np.roots(bottom)))
    pace = float(np.sum(1 / np.abs(roots[roots != 0]))) or 1.0
    times = np.linspace(0, settings.duration or TIME_CONSTANTS * pace, settings.samples + 1)

    with np.errstate(all="ignore"):
        # With time in units of `pace` and a gain of 1, one range of weights suits every plant.
        top, bottom = (part / pace ** np.arange(len(part))[::-1] for part in (top, bottom))
        # This sign is the one that an integrating controller needs for a stable loop.
        unit = abs(np.trim_zeros(bottom)[-1] / top[-1]) * np.sign(top[-1]) * np.sign(bottom[0])
        system = signal.tf2ss(top * unit, bottom)
        a, b, c, d, _ = signal.cont2discrete(system, times[1] / pace)
        step = np.block([[a, b], [c @ a, c @ b + d]])
    if not np.isfinite(step).all():
        raise UserError(
            "The plant runs away within one sample. Shorten control.duration or raise "
            "control.samples."
        )
    forcing = zeros.real[(zeros.real > 0) & (zeros.imag == 0)]
    return SampledPlant(step, float(unit), pace, times, min(forcing.tolist(), default=None))


def least_undershoot(zero: float, settling: np.ndarray, band: float) -> np.ndarray:
    """The lower bound on undershoot: the output, weighted by exp(−zero·t), integrates to 0."""
    with np.errstate(over="ignore", divide="ignore"):
        return (1 - band) / np.expm1(zero * settling)
