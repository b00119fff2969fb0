# A CPU node for a Ray cluster. From the repository's root:
#   docker build --file infra/Dockerfile --tag pcpipe .
FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md /src/
COPY pipeline /src/pipeline
RUN pip install --no-cache-dir --constraint /src/constraints.txt \
        --extra-index-url https://download.pytorch.org/whl/cpu '/src[e57,s3]' \
    && useradd --create-home pcpipe

USER pcpipe
WORKDIR /home/pcpipe
ENV RAY_USAGE_STATS_ENABLED=0 MLFLOW_DISABLE_TELEMETRY=true
CMD ["pcpipe", "--help"]
