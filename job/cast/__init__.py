"""A shot's performers: where each is told to go, what each is asked, and how an edit spreads."""
