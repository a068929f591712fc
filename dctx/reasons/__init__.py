"""Why a model answers as it does: explanations, a word's readings, and the latent dimensions."""
