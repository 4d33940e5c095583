"""The wire format, the model archive and the TorchServe launcher."""
