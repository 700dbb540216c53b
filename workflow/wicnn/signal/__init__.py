"""Signal processing: arrays in, arrays out, and never a label."""
