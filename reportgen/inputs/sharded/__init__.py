"""Reads and pairs tables that do not fit in memory, with the readers and checks of those that do.

1. `scans` read a table piece by piece, and count its rows.
2. `surveys` find its columns' roles and the classes, from a sample that has every label.
3. `buckets` bring the rows with the same id together, from all the tables.
4. `pairing` loads each bucket as if it were the whole test set, and gives a `census` and the `shards`.
5. `loading` does these in turn, and loads one more sample for the facts that the report states.
"""
