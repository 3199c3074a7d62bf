"""Scoring on other machines."""
