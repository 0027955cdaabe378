"""The estimators: they choose the weights of the operator and own the labels."""
