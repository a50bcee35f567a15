"""Size limits on what govbot reads. docs/files.md lists them for users."""

MIB = 1 << 20

# In bytes.
RECORD = 128 * MIB
JSON_DOCUMENT = 2048 * MIB
YAML_DOCUMENT = 128 * MIB
WORKBOOK = 1024 * MIB  # the file, and its content once inflated
SETTINGS_FILE = 2 * MIB
CARD = 4 * MIB

NESTING = 500  # levels of lists and objects
INTEGER_DIGITS = 4300  # Python's own limit
YAML_ALIAS_VALUES = 5_000_000  # values that a file's aliases expand to
# A compressed file may expand to INFLATED_FREELY bytes, or to INFLATION times its size if that is more.
INFLATED_FREELY = 64 * MIB
INFLATION = 400
WORKBOOK_CELLS = 20_000_000  # in all sheets, from `A1` to the last filled row and column
GROUPS = 200_000
AXES = 1_000
