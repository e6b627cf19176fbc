"""Sizes past which input is refused at once. Each lies well above real use."""

MOST_SLICE_VALUES = 10_000  # in one column
MOST_FOLDS = 10_000
MOST_PARTS = 100_000
MOST_COLUMNS_LISTED = 300  # in a message
MOST_ARRAYS = 10_000  # in one .npz
LARGEST_ARRAY = 8 * 2**30  # bytes
DEEPEST_FIELD = 10  # keys in a nested field's name
MOST_FIELDS = 10_000  # nested ones, in one file
LONGEST_LINE = 16 * 2**20  # characters
LARGEST_NUMBER = 1e60  # the engine sums fourth powers, which must stay finite
MOST_ARRAY_ROWS = 200_000_000  # of an array in memory
MOST_COLUMNS_OF_ARRAYS = 1_000  # in a dict or a frame that is taken apart into arrays
