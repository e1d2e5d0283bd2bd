"""Reading on a Dask cluster what does not fit in one machine's memory."""
