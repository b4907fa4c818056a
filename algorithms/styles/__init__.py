"""The renderers of the output layers."""
