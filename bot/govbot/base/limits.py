"""The most that govbot reads. docs/files.md states each of these."""

MIB = 1 << 20

RECORD = 128 * MIB
JSON_DOCUMENT = 2048 * MIB
YAML_DOCUMENT = 128 * MIB
SETTINGS_FILE = 2 * MIB
CARD = 4 * MIB
NESTING = 500
INTEGER_DIGITS = 4300  # Python's own limit
YAML_ALIAS_VALUES = 5_000_000
# Past its first bytes, a compressed file may grow to this many times its size.
INFLATED_FREELY = 64 * MIB
INFLATION = 400
GROUPS = 200_000
AXES = 1_000
