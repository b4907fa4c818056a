"""Hierarchies: the engines that build a tree, and the tree with its cuts."""
