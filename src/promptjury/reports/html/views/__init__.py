"""What the page's scripts show, as named fields. Every figure is worked out, rounded and worded here."""
