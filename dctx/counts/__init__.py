"""From token shards to vocabularies and exact, blocked co-occurrence counts."""
