"""The comparison of input schemes, from raw text to a report."""
