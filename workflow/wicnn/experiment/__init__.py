"""Settings, splits, the grid of jobs and the statistics of their scores."""
