"""From stored scores and predictions to conclusions."""
