"""What is stored, and how: Parquet files under small JSON manifests, on a disk or in a bucket."""
