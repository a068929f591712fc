# For any corpus. Vocabularies shrink to what the corpus can fill, and the rank follows them.
# docs/reference/settings.md lists every key.
nmf:
  rank: null
  start: heaviest
  iterations: 12
models:
  build: [auto] # hybrid or contextual, by the size of the corpus
