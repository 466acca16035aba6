"""Multi-objective clustering. Start at `pareto/fit.py`, which holds the default method.

A method takes a table and returns a `ClusterResult`: `pareto/`, `mock`, `feature_selection` and
`single_objective`. On the way, `space` and `sample` turn rows into points, `algorithms/` clusters
points, and `assigner` gives every row its label.
"""
