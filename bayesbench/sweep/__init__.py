"""From options to stored trials: plan a sweep, then compute what the store lacks."""
