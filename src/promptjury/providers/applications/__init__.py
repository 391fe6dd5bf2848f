"""The user's own application as the target. Each module is named for its `type`, and names its class `PROVIDER`."""
