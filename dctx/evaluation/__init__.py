"""Gold sets, metrics, significance and reports."""
