"""The errors that users are meant to read."""


class ClusteringError(ValueError):
    """The input cannot be clustered as asked. The message names the cause and the remedy."""


class FeatureError(ClusteringError):
    """One feature is at fault. Its place in the message is marked `{feature}`, so that callers can name it."""

    def __init__(self, message: str, row: int) -> None:
        self.message, self.row = message, row
        super().__init__(self.naming(f"row {row}"))

    def naming(self, feature: str) -> str:
        text = self.message.replace("{feature}", feature)
        return text[0].upper() + text[1:]
