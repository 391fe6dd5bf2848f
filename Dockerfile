ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}

# git reads the baseline's revision, and git-lfs downloads its large files.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git git-lfs \
    && rm -rf /var/lib/apt/lists/*

ENV PATH=/opt/promptjury/bin:$PATH PYTHONUNBUFFERED=1 PYTHONUTF8=1

# pip compiles bytecode as it installs. Every job is a first run, so none is ever kept from an earlier one.
COPY requirements/runtime.txt /tmp/source/
RUN python3 -m venv /opt/promptjury \
    && pip install --quiet --no-cache-dir --disable-pip-version-check --require-hashes --only-binary :all: \
        --requirement /tmp/source/runtime.txt

COPY pyproject.toml README.md LICENSE /tmp/source/
COPY src /tmp/source/src
COPY templates /tmp/source/templates
RUN pip install --quiet --no-cache-dir --disable-pip-version-check --no-deps --no-build-isolation /tmp/source \
    && rm -rf /tmp/source

# No shell: dash would drop inputs such as INPUT_GITHUB-TOKEN. No USER: the runner's mounts need root.
ENTRYPOINT ["/opt/promptjury/bin/promptjury-action"]
