"""Scoring a model's answers against labels."""
