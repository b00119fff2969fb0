"""The output format. Rows are stored in *parts* of equal length, of a few files each."""
