# Build from the repository's root: docker build -f docker/Dockerfile [--build-arg VARIANT=cpu] .
# PyTorch's CUDA wheel brings its own CUDA libraries, so both variants stand on plain Python.
ARG BASE_IMAGE=docker.io/library/python:3.14-slim-bookworm

FROM ${BASE_IMAGE} AS base
RUN mkdir -p /usr/share/man/man1 \
    && apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl openjdk-17-jre-headless tini \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
ARG VARIANT=cuda
ARG CPU_TORCH_INDEX=https://download.pytorch.org/whl/cpu
ARG HF_ENDPOINT=https://huggingface.co
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_CONSTRAINT=/tmp/constraints.txt
COPY docker/constraints.txt /tmp/constraints.txt
RUN python3 -m venv /opt/venv \
    && case "$VARIANT" in \
        cuda) /opt/venv/bin/pip install torch ;; \
        cpu) /opt/venv/bin/pip install --no-deps --index-url "$CPU_TORCH_INDEX" torch ;; \
        *) echo "VARIANT must be cuda or cpu" >&2; exit 1 ;; \
    esac
COPY . /src
RUN /opt/venv/bin/pip install '/src[otel]' \
    && HF_HOME=/tmp/hub CONTRACT_PARSER_CACHE=/tmp/cache /opt/venv/bin/contract-parser archive --model-store /opt/model_store \
    && rm -rf /tmp/hub /tmp/cache

FROM base
ARG VARIANT=cuda
COPY --from=build /opt/venv /opt/venv
COPY --from=build /opt/model_store /opt/model_store
RUN useradd --uid 10001 --no-create-home --home-dir /tmp parser
USER 10001:10001
WORKDIR /tmp
# The CUDA variant refuses to start without a GPU, rather than run slowly on the CPU.
ENV PATH=/opt/venv/bin:/usr/local/bin:/usr/bin:/bin \
    CONTRACT_PARSER_DEVICE=${VARIANT} \
    HF_HUB_OFFLINE=1 \
    ORT_DISABLE_TELEMETRY=1 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
EXPOSE 8080 8082
HEALTHCHECK --interval=15s --timeout=6s --start-period=120s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "--max-time", "5", "http://127.0.0.1:8080/ready"]
ENTRYPOINT ["tini", "-s", "--", "contract-parser", "serve", "--archive", "/opt/model_store/contract_parser.mar", "--host", "0.0.0.0"]
