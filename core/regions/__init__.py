"""Connected regions with the least within-region sum of squares, optionally within size bounds."""
