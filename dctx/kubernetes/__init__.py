"""Running a build on Kubernetes, through the Dask operator."""
