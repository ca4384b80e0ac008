"""What the solver measures: the source on one database, patches, and low-rank distances."""
