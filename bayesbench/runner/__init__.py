"""Fits classifiers on folds and scores them, in threads, processes or a cluster."""
