"""Running units of work on a Dask cluster that shares no disk with us."""
