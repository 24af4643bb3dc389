"""The built-in preprocessing steps, as scikit-learn transformers."""
