"""Data, optimisation and calibration."""
