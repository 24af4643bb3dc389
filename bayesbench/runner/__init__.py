"""Computes a plan's missing trials: units of work, the pools that run them, and the stages of a sweep."""
