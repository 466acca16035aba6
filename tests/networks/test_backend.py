"""Our use of TensorFlow leaves the user's alone, and holds no more memory for more tables."""

import gc
import subprocess
import sys

import numpy as np

from evotab import NetworkRegressor
from evotab.networks.settings import Training
from evotab.networks.training import descent
from evotab.networks.training.backend import Program
from evotab.networks.training.descent import SHAPES_KEPT

# On a table of this size, TensorFlow's sums differ between one thread and several.
SCRIPT = """
import sys
import numpy as np
from evotab import NetworkRegressor
from evotab.networks.settings import Training

X = np.random.default_rng(0).normal(size=(3000, 200))
NetworkRegressor(hidden=2).fit(X[:30, :2], X[:30, 0])
import tensorflow as tf

assert tf.config.threading.get_intra_op_parallelism_threads() == 0
tf.config.threading.set_intra_op_parallelism_threads(int(sys.argv[1]))
model = NetworkRegressor(200, train=Training(optimiser="adam", epochs=10), random_state=0)
print(model.fit(X, X[:, 0]).predict(X[:20]).tolist())
"""


def test_the_user_chooses_their_threads_after_a_fit_and_our_results_stay():
    one, four = (
        subprocess.run([sys.executable, "-c", SCRIPT, threads], capture_output=True, check=True)
        for threads in "14"
    )
    assert one.stdout == four.stdout and not one.stderr


def test_new_shapes_of_table_leave_no_more_graphs_behind():
    def graphs_after(widths):
        for width in widths:
            X = np.random.default_rng(0).normal(size=(20, width))
            for train in (Training(epochs=1), Training(optimiser="adam", epochs=1)):
                NetworkRegressor(hidden=width, train=train).fit(X, X[:, 0])
        gc.collect()
        return sum(type(thing) is Program for thing in gc.get_objects())

    assert graphs_after(range(1, SHAPES_KEPT + 1)) == graphs_after([20, 21])


def test_many_networks_on_one_table_are_each_compiled_once(monkeypatch):
    compiled = []
    monkeypatch.setattr(descent, "Program", lambda *given: compiled.append(1) or Program(*given))
    X = np.random.default_rng(0).normal(size=(20, 13))
    counts = []
    for _ in range(2):
        for hidden in range(1, 7):
            training = Training(optimiser="adam", epochs=1)
            NetworkRegressor(hidden=hidden, train=training).fit(X, X[:, 0])
        counts.append(len(compiled))
    assert counts[0] == counts[1] >= 6
