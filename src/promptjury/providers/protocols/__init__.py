"""One module a wire protocol. Each names its class as `PROVIDER`; `hosts` says who speaks which."""
