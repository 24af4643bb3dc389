"""What to compute: settings, grids, folds and methods, and the plan that joins them."""
