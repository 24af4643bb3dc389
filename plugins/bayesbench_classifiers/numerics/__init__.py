"""The algebra that the models share, with all that concerns blocks, caches and BLAS."""
