"""Word meaning in context, learned from your own corpus."""
