"""What the metrics of every task share: rows, the tallies that sum them, and the numbers made from those."""
