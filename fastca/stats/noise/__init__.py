"""Whether an axis is noise: refits of resampled and of random tables."""
