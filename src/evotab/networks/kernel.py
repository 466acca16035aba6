"""Forward passes of a whole population, compiled: for fitness and for prediction.

Rows are the innermost axis and go through in blocks that stay in the first-level cache. The
library's exp, log and tanh would stop those loops from vectorising, so they are written out here.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numba import njit
from numpy import float32 as f32

from evotab.networks.description import Network
from evotab.networks.records import Rows, stack

BLOCK = 128
CODES = ("linear", "tanh", "sigmoid", "relu", "prelu", "elu", "silu", "softplus", "softmax")
LINEAR, TANH, SIGMOID, RELU, PRELU, ELU, SILU, SOFTPLUS, SOFTMAX = range(len(CODES))
# tanh x ≈ x P(x²) / Q(x²), highest power first: a minimax fit on [0, 9] with relative error 2e-8.
TANH_TOP = (1.34195495e-08, 2.06610681e-05, 0.00349898433, 0.133839704, 1.0)
TANH_BOTTOM = (7.80461855e-07, 0.000329101912, 0.0258901618, 0.467172919, 1.0)

# The kernels allocate nothing, so their slices need no reference counts (`_nrt`).
OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
# Sums may be reordered, but NaN and infinity keep their meaning.
compiled = njit(**OPTIONS, fastmath={"contract", "reassoc"})
exact = njit(**OPTIONS, fastmath={"contract"})


def fitness(network: Network, rows: Rows) -> Callable[[np.ndarray], np.ndarray]:
    """The function from weights (networks, size) to their mean losses (networks,) on the rows.

    It has its own scratch memory, so it serves one thread at a time.
    """
    inputs, targets, row_weights = (_blocks(part[0]) for part in stack([rows]))
    layers, entropy = plan(network), network.loss == "cross-entropy"

    values, emphasis = workspace(network, BLOCK), network.output_weights
    if entropy:
        row_weights *= (emphasis @ targets)[:, None]

    def losses(weights: np.ndarray) -> np.ndarray:
        weights, result = _checked(network, weights, inputs), np.zeros(len(weights))
        _losses(layers, weights, values, inputs, targets, row_weights, emphasis, entropy, result)
        return result

    return losses


def errors(network: Network, weights: np.ndarray, rows: Rows) -> np.ndarray:
    """(networks,): the mean loss on the rows of each of weights: (networks, size)."""
    return fitness(network, rows)(weights)


def outputs(network: Network, weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """(networks, rows, outputs), from weights: (networks, size) and inputs: (rows, inputs)."""
    blocks = _blocks(inputs.T)
    weights = _checked(network, weights, blocks)
    result = np.empty((len(weights), len(blocks) * BLOCK, network.outputs), dtype=f32)
    _outputs(plan(network), weights, workspace(network, BLOCK), blocks, result)
    return result[:, : len(inputs)]


@lru_cache(maxsize=256)
def plan(network: Network) -> np.ndarray:
    """The network for `propagate`. A row a layer: fan-in, units, activation, and where its
    matrix and its direct path (or -1) begin."""
    layers = np.array(
        [
            (layer.fan_in, layer.units, CODES.index(layer.activation), layer.matrix.start, -1)
            for layer in network.layers
        ],
        dtype=np.int64,
    )
    if network.direct:
        layers[-1, 4] = network.direct_path.start
    return layers


def workspace(network: Network, rows: int) -> np.ndarray:
    """The `values` of `propagate`: the inputs, two spare lines, then every layer's units."""
    size = (network.inputs + 2 + sum(network.widths)) * rows
    # Vectors that straddle two cache lines load at half the speed.
    memory = np.zeros(size + 16, dtype=f32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(-1, rows)


def _blocks(lines: np.ndarray) -> np.ndarray:
    """(lines, rows) or (rows,) -> (blocks, lines, BLOCK), padded with zeros."""
    lines = np.atleast_2d(lines)
    count = -(-lines.shape[1] // BLOCK)
    padded = np.zeros((len(lines), count * BLOCK), dtype=f32)
    padded[:, : lines.shape[1]] = lines
    return np.ascontiguousarray(padded.reshape(len(lines), count, BLOCK).transpose(1, 0, 2))


def _checked(network: Network, weights: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Check the shapes here, because the kernels do not check their indices."""
    if weights.shape[1:] != (network.size,) or blocks.shape[1] != network.inputs:
        raise ValueError(f"the network takes {network.size} weights and {network.inputs} inputs")
    # A read-only array would be a new type, and compile every kernel again.
    return weights.astype(f32, order="C", copy=not weights.flags.writeable)


@exact
def _tanh(x: f32) -> f32:
    x = f32(9) if x > f32(9) else x
    x = f32(-9) if x < f32(-9) else x
    s = x * x
    top, bottom = f32(TANH_TOP[0]), f32(TANH_BOTTOM[0])
    for coefficient in TANH_TOP[1:]:
        top = top * s + f32(coefficient)
    for coefficient in TANH_BOTTOM[1:]:
        bottom = bottom * s + f32(coefficient)
    return x * top / bottom


@exact
def _exp(x: f32) -> f32:
    """For x <= 0: a power of two, built from its bits, times a short series."""
    x = f32(-87) if x < f32(-87) else x
    power = np.rint(x * f32(1.442695))
    rest = x - power * f32(0.693359375) + power * f32(2.1219444e-4)
    series = f32(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + f32(coefficient)
    return series * np.int32((np.int32(power) + 127) << 23).view(f32)


@exact
def _sigmoid(x: f32) -> f32:
    small = _exp(-abs(x))
    return (f32(1) if x > 0 else small) / (f32(1) + small)


@exact
def _log(x: f32) -> f32:
    """For x > 0: the exponent from its bits, and the series of 2 artanh for what is left."""
    bits = f32(x).view(np.int32)
    power = np.int32(bits - 0x3F3504F3) >> 23  # that constant is √½
    rest = np.int32(bits - (power << 23)).view(f32)
    ratio = (rest - f32(1)) / (rest + f32(1))
    series = f32(2 / 7)
    for coefficient in (2 / 5, 2 / 3, 2.0):
        series = series * ratio * ratio + f32(coefficient)
    # Adding x - x propagates a NaN.
    return f32(np.int32(power)) * f32(0.6931472) + ratio * series + (x - x)


@exact
def _activate(code: int, values: np.ndarray, weights: np.ndarray, slopes: int) -> None:
    """Apply an activation to values: (units, rows), in place."""
    flat = values.reshape(values.size)
    if code == TANH:
        for i in range(len(flat)):
            flat[i] = _tanh(flat[i])
    elif code == SIGMOID:
        for i in range(len(flat)):
            flat[i] = _sigmoid(flat[i])
    elif code == RELU:
        for i in range(len(flat)):
            flat[i] = f32(0) if flat[i] < 0 else flat[i]
    elif code == PRELU:
        for unit in range(len(values)):
            line, slope = values[unit], weights[slopes + unit]
            for i in range(len(line)):
                line[i] *= slope if line[i] < 0 else f32(1)
    elif code == ELU:
        for i in range(len(flat)):
            flat[i] = _exp(flat[i]) - f32(1) if flat[i] < 0 else flat[i]
    elif code == SILU:
        for i in range(len(flat)):
            flat[i] *= _sigmoid(flat[i])
    elif code == SOFTPLUS:
        for i in range(len(flat)):
            flat[i] = max(flat[i], f32(0)) + _log(f32(1) + _exp(-abs(flat[i])))


@exact
def _softmax(values: np.ndarray, peak: np.ndarray, total: np.ndarray) -> None:
    rows = len(peak)
    for i in range(rows):
        peak[i], total[i] = values[0, i], 0
    for unit in range(1, len(values)):
        for i in range(rows):
            peak[i] = max(peak[i], values[unit, i])
    for unit in range(len(values)):
        for i in range(rows):
            values[unit, i] = _exp(values[unit, i] - peak[i])
            total[i] += values[unit, i]
    for i in range(rows):
        total[i] = f32(1) / total[i]
    for unit in range(len(values)):
        for i in range(rows):
            values[unit, i] *= total[i]


@compiled
def _add_products(sums: np.ndarray, sources: np.ndarray, matrix: np.ndarray) -> None:
    """sums (units, rows) += matrix (units × fan-in, flat) @ sources (fan-in, rows)."""
    fan_in, rows = sources.shape
    # Four sources at a time, so that each sum is loaded and stored less often.
    for j in range(0, fan_in - 3, 4):
        p, q, r, s = sources[j], sources[j + 1], sources[j + 2], sources[j + 3]
        for unit in range(len(sums)):
            line, own = sums[unit], matrix[unit * fan_in + j :]
            a, b, c, d = own[0], own[1], own[2], own[3]
            for i in range(rows):
                line[i] += a * p[i] + b * q[i] + c * r[i] + d * s[i]
    for j in range(fan_in - fan_in % 4, fan_in):
        p = sources[j]
        for unit in range(len(sums)):
            line, a = sums[unit], matrix[unit * fan_in + j]
            for i in range(rows):
                line[i] += a * p[i]


@compiled
def propagate(layers: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    """One network's forward pass, for other kernels to call.

    layers: from `plan`; weights: (size,) float32; values: from `workspace`. It reads the inputs
    from the first lines of `values`, and leaves the outputs in the last.
    """
    inputs = layers[0, 0]
    source, line = 0, inputs + 2
    for index in range(len(layers)):
        fan_in, units, code = layers[index, 0], layers[index, 1], layers[index, 2]
        matrix, direct = layers[index, 3], layers[index, 4]
        biases, sums = matrix + units * fan_in, values[line : line + units]
        for unit in range(units):
            bias = weights[biases + unit]
            for i in range(values.shape[1]):
                sums[unit, i] = bias
        _add_products(sums, values[source : source + fan_in], weights[matrix:])
        if direct >= 0:
            _add_products(sums, values[:inputs], weights[direct:])
        if code == SOFTMAX:
            _softmax(sums, values[inputs], values[inputs + 1])
        else:
            _activate(code, sums, weights, biases + units)
        source, line = line, line + units


@compiled
def _load(values: np.ndarray, block: np.ndarray) -> None:
    for line in range(len(block)):
        for i in range(BLOCK):
            values[line, i] = block[line, i]


@compiled
def _losses(
    layers: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    row_weights: np.ndarray,
    output_weights: np.ndarray,
    entropy: bool,
    losses: np.ndarray,
) -> None:
    results, spare = values[-len(output_weights) :], values[layers[0, 0]]
    for block in range(len(inputs)):
        _load(values, inputs[block])
        wanted, row_weight = targets[block], row_weights[block, 0]
        for network in range(len(weights)):
            propagate(layers, weights[network], values)
            for i in range(BLOCK):
                spare[i] = 0
            total = f32(0)
            if entropy:
                # Targets are one-hot, so this picks the true class's probability: one log a row.
                for unit in range(len(results)):
                    for i in range(BLOCK):
                        spare[i] += wanted[unit, i] * results[unit, i]
                for i in range(BLOCK):
                    total -= row_weight[i] * _log(spare[i])
            else:
                for unit in range(len(results)):
                    weight = output_weights[unit]
                    for i in range(BLOCK):
                        error = results[unit, i] - wanted[unit, i]
                        spare[i] += weight * error * error
                for i in range(BLOCK):
                    total += row_weight[i] * spare[i]
            losses[network] += total


@compiled
def _outputs(
    layers: np.ndarray, weights: np.ndarray, values: np.ndarray, inputs: np.ndarray, out: np.ndarray
) -> None:
    results = values[-out.shape[2] :]
    for block in range(len(inputs)):
        _load(values, inputs[block])
        for network in range(len(weights)):
            propagate(layers, weights[network], values)
            for i in range(BLOCK):
                for unit in range(len(results)):
                    out[network, block * BLOCK + i, unit] = results[unit, i]
