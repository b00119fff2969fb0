# A Ray node for CPUs, which can also serve MLflow. From the repository's root:
#   docker build --file infra/Dockerfile --tag pcpipe:cpu .
FROM python:3.11-slim-trixie
ENV PIP_CONSTRAINT=/src/constraints.txt PIP_ROOT_USER_ACTION=ignore

# Health checks call wget, KubeRay's among them.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/*

# Only torch comes from its own index. The other two are MLflow's drivers for S3 and PostgreSQL.
COPY constraints.txt /src/
RUN pip install --no-cache-dir --no-deps --index-url https://download.pytorch.org/whl/cpu torch \
    && pip install --no-cache-dir boto3 'psycopg[binary]==3.3.9'

COPY pyproject.toml README.md /src/
COPY pipeline /src/pipeline
# The E57 reader has no wheel for Linux on arm64, and this image has no compiler.
RUN --mount=type=cache,target=/root/.cache/pip \
    if [ "$(uname -m)" = x86_64 ]; then extras=e57,s3; else extras=s3; fi \
    && pip install "/src[${extras}]"

# A head asks the clouds' metadata addresses where it is, unless its home folder holds this file.
RUN useradd --create-home --uid 1000 pcpipe \
    && echo '{}' > /home/pcpipe/ray_bootstrap_config.yaml

# Even with statistics off, a head reports that they are off, unless the address is invalid.
ENV RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=disabled \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI=""
USER 1000:1000
WORKDIR /home/pcpipe
CMD ["pcpipe", "--help"]
