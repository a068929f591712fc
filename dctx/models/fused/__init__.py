"""`fused`: a weighted sum of how like the target a candidate is, and how well it fits the context."""
