"""Everything that takes a gradient, in TensorFlow. Import it only when it is needed."""
