# From the repository's root:
#   docker build -f deploy/Dockerfile -t aston-monitor .
#   docker build -f deploy/Dockerfile -t aston-monitor:slim --target slim .
# The slim image has no PyTorch. It runs everything but trainer, train, evaluate and demo.

FROM python:3.11-slim AS base
ENV PATH=/opt/aston/bin:$PATH NUMBA_CACHE_DIR=/var/cache/aston
# The kernels' cache stays writable: on another type of CPU they are compiled again.
RUN useradd --uid 10001 --user-group --create-home aston \
    && install -d -o aston -g aston /var/cache/aston /var/lib/aston /var/lib/aston/models
WORKDIR /var/lib/aston
ENTRYPOINT ["aston"]
CMD ["worker"]

FROM base AS without-torch
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_CONSTRAINT=requirements.lock VIRTUAL_ENV=/opt/aston
WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint requirements.lock uv \
    && uv venv /opt/aston \
    && echo torch > excluded.txt \
    && uv pip install --excludes excluded.txt '.[s3]' \
    && python -P -c 'from model.predictor import compile_kernels; compile_kernels()'

FROM without-torch AS with-torch
RUN uv pip install --torch-backend cpu torch

FROM base AS slim
COPY --from=without-torch /opt/aston /opt/aston
COPY --from=without-torch --chown=aston:aston /var/cache/aston /var/cache/aston
USER 10001:10001

FROM base AS full
COPY --from=with-torch /opt/aston /opt/aston
COPY --from=with-torch --chown=aston:aston /var/cache/aston /var/cache/aston
USER 10001:10001
