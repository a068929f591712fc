# dctx kubernetes render --image registry.example.org/dctx:0.1.0 --tls-secret my-keys --corpus s3://corpora/ukwac --workspace s3://models/ukwac --config paper-en --secret storage --workers 8 --memory 8GB
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dctx
  labels:
    app.kubernetes.io/name: dctx
spec:
  podSelector:
    matchLabels:
      dask.org/cluster-name: dctx
  policyTypes:
  - Ingress
  ingress:
  - from:
    - podSelector:
        matchLabels:
          dask.org/cluster-name: dctx
---
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: dctx
  labels:
    app.kubernetes.io/name: dctx
spec:
  job:
    spec:
      containers:
      - name: runner
        image: registry.example.org/dctx:0.1.0
        args:
        - dctx
        - run
        - "--workspace"
        - s3://models/ukwac
        - "--corpus"
        - s3://corpora/ukwac
        - "--config"
        - paper-en
        env:
        - name: HOME
          value: "/tmp"
        - name: DASK_SCHEDULER_ADDRESS
          value: tls://dctx-scheduler:8786
        - name: DCTX_MIN_WORKERS
          value: "8"
        - name: DCTX_WORKER_TIMEOUT
          value: "900s"
        - name: DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT
          value: "900s"
        - name: DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION
          value: 'True'
        - name: DASK_DISTRIBUTED__COMM__TLS__CA_FILE
          value: "/etc/dctx/tls/ca.crt"
        - name: DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT
          value: "/etc/dctx/tls/tls.crt"
        - name: DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY
          value: "/etc/dctx/tls/tls.key"
        resources:
          requests:
            cpu: "1"
            memory: "8000000000"
          limits:
            cpu: "1"
            memory: "8000000000"
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - name: scratch
          mountPath: "/tmp"
        - name: tls
          mountPath: "/etc/dctx/tls"
          readOnly: true
        envFrom:
        - secretRef:
            name: storage
      volumes:
      - name: scratch
        emptyDir: {}
      - name: tls
        secret:
          secretName: my-keys
          defaultMode: 288
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      restartPolicy: Never
  cluster:
    spec:
      scheduler:
        spec:
          containers:
          - name: scheduler
            image: registry.example.org/dctx:0.1.0
            args:
            - dask
            - scheduler
            - "--protocol"
            - tls
            - "--host"
            - "0.0.0.0"
            - "--port"
            - "8786"
            - "--no-dashboard"
            - "--dashboard-address"
            - "0.0.0.0:8787"
            env:
            - name: HOME
              value: "/tmp"
            - name: DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES
              value: "['distributed.http.health']"
            - name: DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION
              value: 'True'
            - name: DASK_DISTRIBUTED__COMM__TLS__CA_FILE
              value: "/etc/dctx/tls/ca.crt"
            - name: DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT
              value: "/etc/dctx/tls/tls.crt"
            - name: DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY
              value: "/etc/dctx/tls/tls.key"
            resources:
              requests:
                cpu: "1"
                memory: "2000000000"
              limits:
                cpu: "1"
                memory: "2000000000"
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop:
                - ALL
            volumeMounts:
            - name: scratch
              mountPath: "/tmp"
            - name: tls
              mountPath: "/etc/dctx/tls"
              readOnly: true
            ports:
            - name: tcp-comm
              containerPort: 8786
              protocol: TCP
            - name: http-dashboard
              containerPort: 8787
              protocol: TCP
            readinessProbe:
              httpGet:
                path: "/health"
                port: http-dashboard
              timeoutSeconds: 5
              periodSeconds: 5
              failureThreshold: 60
            livenessProbe:
              httpGet:
                path: "/health"
                port: http-dashboard
              timeoutSeconds: 30
              periodSeconds: 30
              failureThreshold: 10
          volumes:
          - name: scratch
            emptyDir: {}
          - name: tls
            secret:
              secretName: my-keys
              defaultMode: 288
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
        service:
          type: ClusterIP
          selector:
            dask.org/cluster-name: dctx
            dask.org/component: scheduler
          ports:
          - name: tcp-comm
            protocol: TCP
            port: 8786
            targetPort: tcp-comm
          - name: http-dashboard
            protocol: TCP
            port: 8787
            targetPort: http-dashboard
      worker:
        replicas: 8
        spec:
          containers:
          - name: worker
            image: registry.example.org/dctx:0.1.0
            args:
            - dask
            - worker
            - "$(DASK_SCHEDULER_ADDRESS)"
            - "--name"
            - "$(DASK_WORKER_NAME)"
            - "--preload-nanny"
            - dctx.runtime.preload
            - "--nthreads"
            - "1"
            - "--memory-limit"
            - "8000000000"
            - "--host"
            - "$(POD_IP)"
            - "--no-dashboard"
            - "--dashboard-address"
            - "0.0.0.0:8788"
            env:
            - name: HOME
              value: "/tmp"
            - name: DASK_SCHEDULER_ADDRESS
              value: tls://dctx-scheduler:8786
            - name: MALLOC_TRIM_THRESHOLD_
              value: "268435456"
            - name: MALLOC_MMAP_MAX_
              value: "0"
            - name: MALLOC_ARENA_MAX
              value: "1"
            - name: GLIBC_TUNABLES
              value: glibc.malloc.hugetlb=1
            - name: ARROW_DEFAULT_MEMORY_POOL
              value: system
            - name: OMP_NUM_THREADS
              value: "1"
            - name: OPENBLAS_NUM_THREADS
              value: "1"
            - name: MKL_NUM_THREADS
              value: "1"
            - name: NUMBA_NUM_THREADS
              value: "1"
            - name: DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE
              value: 'False'
            - name: DASK_DISTRIBUTED__WORKER__PRELOAD
              value: "['dctx.runtime.preload']"
            - name: DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED
              value: 'False'
            - name: DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED
              value: 'False'
            - name: DASK_DISTRIBUTED__WORKER__HTTP__ROUTES
              value: "['distributed.http.health']"
            - name: DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION
              value: 'True'
            - name: DASK_DISTRIBUTED__COMM__TLS__CA_FILE
              value: "/etc/dctx/tls/ca.crt"
            - name: DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT
              value: "/etc/dctx/tls/tls.crt"
            - name: DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY
              value: "/etc/dctx/tls/tls.key"
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            resources:
              requests:
                cpu: "1"
                memory: "8000000000"
              limits:
                cpu: "1"
                memory: "8000000000"
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop:
                - ALL
            volumeMounts:
            - name: scratch
              mountPath: "/tmp"
            - name: tls
              mountPath: "/etc/dctx/tls"
              readOnly: true
            ports:
            - name: http-dashboard
              containerPort: 8788
              protocol: TCP
            readinessProbe:
              httpGet:
                path: "/health"
                port: http-dashboard
              timeoutSeconds: 5
              periodSeconds: 5
              failureThreshold: 60
            livenessProbe:
              httpGet:
                path: "/health"
                port: http-dashboard
              timeoutSeconds: 30
              periodSeconds: 30
              failureThreshold: 10
            envFrom:
            - secretRef:
                name: storage
          volumes:
          - name: scratch
            emptyDir: {}
          - name: tls
            secret:
              secretName: my-keys
              defaultMode: 288
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
