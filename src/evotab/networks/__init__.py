"""Networks: their description, the forward kernel, training and export."""
