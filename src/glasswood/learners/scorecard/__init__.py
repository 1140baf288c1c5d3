"""The scorecard: a short sum of steps, ramps, groups of levels and products."""
