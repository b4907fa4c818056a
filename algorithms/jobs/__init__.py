"""What the tools do when they run: read, scale, link, cluster, describe, write, style, report."""
