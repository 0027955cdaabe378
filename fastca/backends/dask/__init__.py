"""Tables in Dask's row blocks, each multiplied where it lies by one of the other backends."""
