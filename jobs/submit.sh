#!/usr/bin/env bash
# Runs any pcpipe command as a job on a Ray cluster whose nodes have pcpipe installed:
#
#   export RAY_API_SERVER_ADDRESS=http://127.0.0.1:8265 MLFLOW_TRACKING_URI=http://mlflow:5000
#   jobs/submit.sh distill --in s3://bucket/raw --out s3://bucket/sampled --res 32,256,1024
set -euo pipefail

: "${MLFLOW_TRACKING_URI:?set it to an MLflow store that the cluster can reach}"
exec ray job submit -- pcpipe "$@" --address auto --tracking-uri "$MLFLOW_TRACKING_URI"
