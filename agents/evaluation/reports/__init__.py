"""A result as tables, as CSV and as charts."""
