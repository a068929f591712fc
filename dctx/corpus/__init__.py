"""From corpus files to token shards, and from any tag and label scheme to one inventory."""
