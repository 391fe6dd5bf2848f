"""The providers that host models. Each knows its URLs, its way to sign in, and which protocol a request takes."""
