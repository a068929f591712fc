# A scheduler, workers and an S3 server on one machine. docs/deployment.md shows how to use it.
name: dctx

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${DCTX_S3_KEY:?choose a key for the S3 server}
  AWS_SECRET_ACCESS_KEY: ${DCTX_S3_SECRET:?choose a secret for the S3 server}

x-storage: &storage
  <<: *keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_EC2_METADATA_DISABLED: "true"

x-dctx: &dctx
  image: dctx:local
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  s3:
    image: chrislusf/seaweedfs:4.18
    command: server -dir=/data -s3 -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0
    environment: *keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]

  bucket:
    <<: *dctx
    command: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('dctx', exist_ok=True)"]
    environment: *storage
    restart: on-failure:10 # until the server is up
    depends_on: [s3]

  scheduler:
    <<: *dctx
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        PIPELINES: ${PIPELINES-en}
    command: dask scheduler --port 8786 --dashboard-address :8787
    # Only the dashboard: whoever reaches port 8786 can run code.
    ports: ["127.0.0.1:8787:8787"]

  worker:
    <<: *dctx
    command: dask worker tcp://scheduler:8786 --nthreads 1 --memory-limit ${MEMORY_GB:-4}GiB
    environment:
      <<: *storage
      MALLOC_TRIM_THRESHOLD_: 134217728
      MALLOC_MMAP_THRESHOLD_: 33554432
      OMP_NUM_THREADS: 1
      OPENBLAS_NUM_THREADS: 1
      MKL_NUM_THREADS: 1
      NUMBA_NUM_THREADS: 1
    deploy:
      replicas: ${WORKERS:-2}
      resources:
        limits:
          memory: ${MEMORY_GB:-4}g
    depends_on: [scheduler]

  dctx:
    <<: *dctx
    profiles: [job] # only for `docker compose run`
    entrypoint: [dctx]
    command: [--help]
    environment:
      <<: *storage
      DASK_SCHEDULER_ADDRESS: tcp://scheduler:8786
      DCTX_MIN_WORKERS: ${WORKERS:-2}
    depends_on:
      bucket: { condition: service_completed_successfully }
      worker: { condition: service_started }

volumes:
  s3:
