"""Players that search. Free of torch."""
