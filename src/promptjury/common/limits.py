"""The limits on input, each set above what real suites bring. docs/limits.md lists them for users."""

MIB = 1024 * 1024

MANIFEST_BYTES = 64 * MIB
DATASET_BYTES = 256 * MIB
DOCUMENT_BYTES = 20 * MIB
REPLY_BYTES = 16 * MIB
CELL_CHARACTERS = 8 * MIB
RENDERED_CHARACTERS = 16 * MIB
CASES = 1_000_000
NESTING = 100
ALIASED_VALUES = 5_000_000
TEMPLATE_SECONDS = 2.0


def size(number: int) -> str:
    return f"{number / MIB:g} MiB"
