"""A module for each operator that the default plan does not suit."""
