"""Files whose contents are read or written here."""
