"""German: its word forms, its compounds and separable verbs, and agreement in a noun phrase."""
