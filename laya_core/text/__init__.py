"""Normalisation and clause splitting."""
