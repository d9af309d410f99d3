"""The largest inputs that are read. Each is far above real use, and is checked before the work is done."""

MEGABYTE = 2**20

FILE_BYTES = 500 * MEGABYTE
UNPACKED_BYTES = 1000 * MEGABYTE
ROWS = 5_000_000
COLUMNS = 2_000
CELLS = 100_000_000
SHEET_CELLS = 30_000_000

# A table that feeds a query holds events, and may be far longer than history.
EVENT_ROWS = 50_000_000
EVENT_FILE_BYTES = 2000 * MEGABYTE
# A scenario may raise these two.
QUERY_SECONDS = 30.0
QUERY_MEGABYTES = 1000

SCENARIO_BYTES = 1 * MEGABYTE
SCENARIO_VALUES = 200_000
SCENARIO_DEPTH = 30

FORMULA_CHARACTERS = 20_000
FORMULA_DEPTH = 100

# No measurement is this large, and the squares of anything smaller still fit a 32-bit float.
MAGNITUDE = 1e18
