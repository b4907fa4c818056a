"""Parameters that several tools share, each declared and explained once."""
