# A scheduler, workers and an S3 server on one machine. docs/guides/deployment.md shows how to use it.
name: dctx

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${DCTX_S3_KEY:?choose a key for the S3 server}
  AWS_SECRET_ACCESS_KEY: ${DCTX_S3_SECRET:?choose a secret for the S3 server}

x-storage: &storage
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_EC2_METADATA_DISABLED: "true"

# Dask runs code for whoever reaches it, so every connection needs the keys in the volume `keys`.
x-tls: &tls
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /keys/ca.crt
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /keys/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY: /keys/tls.key
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /keys/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY: /keys/tls.key
  DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /keys/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY: /keys/tls.key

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
    environment: *s3-keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]

  bucket:
    <<: *dctx
    command: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('dctx', exist_ok=True)"]
    environment: *storage
    restart: on-failure:10 # until the server is up
    depends_on: [s3]

  keys:
    <<: *dctx
    command: python -m dctx.runtime.keys /keys
    volumes: ["keys:/keys"]

  scheduler:
    <<: *dctx
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        PIPELINES: ${PIPELINES-en}
    command: dask scheduler --protocol tls --port 8786 --no-dashboard --dashboard-address 127.0.0.1:0
    environment: *tls
    volumes: ["keys:/keys:ro"]
    depends_on:
      keys: { condition: service_completed_successfully }

  worker:
    <<: *dctx
    command: >-
      dask worker tls://scheduler:8786 --no-dashboard --dashboard-address 127.0.0.1:0
      --preload-nanny dctx.runtime.preload --nthreads 1 --memory-limit ${MEMORY_GB:-4}GiB
    volumes: ["keys:/keys:ro"]
    environment:
      <<: [*storage, *tls]
      DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE: "False"
      DASK_DISTRIBUTED__WORKER__PRELOAD: "['dctx.runtime.preload']"
      DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED: "False"
      DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED: "False"
      MALLOC_TRIM_THRESHOLD_: 268435456
      MALLOC_MMAP_MAX_: 0
      MALLOC_ARENA_MAX: 1
      GLIBC_TUNABLES: glibc.malloc.hugetlb=1
      ARROW_DEFAULT_MEMORY_POOL: system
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
    volumes: ["keys:/keys:ro"]
    environment:
      <<: [*storage, *tls]
      DASK_SCHEDULER_ADDRESS: tls://scheduler:8786
      DCTX_MIN_WORKERS: ${WORKERS:-2}
    depends_on:
      bucket: { condition: service_completed_successfully }
      worker: { condition: service_started }

volumes:
  keys:
  s3:
