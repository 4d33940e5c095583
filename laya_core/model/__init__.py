"""The routed BERT and the bundle that stores it."""
