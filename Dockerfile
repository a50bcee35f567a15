ARG BASE=debian:bookworm-slim
FROM ${BASE}

# A mounted repository belongs to another user, which git refuses unless it is told otherwise.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git python3 python3-venv \
 && rm -rf /var/lib/apt/lists/* \
 && git config --system safe.directory '*' \
 && useradd --uid 10001 --home-dir /data --create-home govbot

COPY pyproject.toml README.md LICENSE /usr/src/govbot/
COPY rules /usr/src/govbot/rules
COPY bot /usr/src/govbot/bot
# No command needs pip, or the libraries' tests and C++ headers.
RUN python3 -m venv /opt/govbot \
 && /opt/govbot/bin/pip install --no-cache-dir '/usr/src/govbot[app]' \
 && /opt/govbot/bin/pip uninstall --yes pip setuptools \
 && rm -rf /opt/govbot/lib/*/site-packages/pyarrow/include /opt/govbot/lib/*/site-packages/pyarrow/tests \
 && find /opt/govbot/lib/*/site-packages/numpy -type d -name tests -prune -exec rm -rf {} + \
 && ln -s /opt/govbot/bin/govbot /usr/local/bin/govbot

# GitHub runs a container step as root, so there is no USER. Elsewhere, pass `--user govbot`.
WORKDIR /data
ENTRYPOINT ["govbot"]
CMD ["--help"]
