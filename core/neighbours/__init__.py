"""Which features are neighbours: one module per rule, all returning one kind of graph."""
