"""Bayesian fitting of smooth models, whose slopes an optimizer can trust."""
