"""The keys of a suite, as users write them."""
