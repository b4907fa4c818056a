"""Methods that divide the features into a given number of clusters: k-means, PAM and self-organising maps."""
