"""The errors that users are meant to read."""


class ClusteringError(ValueError):
    """The input cannot be clustered as asked. The message names the cause and the remedy."""
