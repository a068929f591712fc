# dctx kubernetes render --image registry.example.org/dctx:0.1.0 --cluster --secret storage --workers 2 --max-workers 16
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
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: dask-operator
      podSelector:
        matchLabels:
          app.kubernetes.io/name: dask-kubernetes-operator
---
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: dctx
  labels:
    app.kubernetes.io/name: dctx
spec:
  scheduler:
    spec:
      containers:
      - name: scheduler
        image: registry.example.org/dctx:0.1.0
        args:
        - dask
        - scheduler
        - "--host"
        - "0.0.0.0"
        - "--port"
        - "8786"
        - "--dashboard-address"
        - "0.0.0.0:8787"
        env:
        - name: HOME
          value: "/tmp"
        - name: DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES
          value: "[\"distributed.http.scheduler.api\", \"distributed.http.scheduler.info\", \"distributed.http.scheduler.json\", \"distributed.http.scheduler.prometheus\", \"distributed.http.health\", \"distributed.http.statics\"]"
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
    replicas: 2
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
        - "--nthreads"
        - "1"
        - "--memory-limit"
        - "4000000000"
        - "--host"
        - "$(POD_IP)"
        - "--dashboard-address"
        - "0.0.0.0:8788"
        env:
        - name: HOME
          value: "/tmp"
        - name: MALLOC_TRIM_THRESHOLD_
          value: "134217728"
        - name: MALLOC_MMAP_THRESHOLD_
          value: "33554432"
        - name: OMP_NUM_THREADS
          value: "1"
        - name: OPENBLAS_NUM_THREADS
          value: "1"
        - name: MKL_NUM_THREADS
          value: "1"
        - name: NUMBA_NUM_THREADS
          value: "1"
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        resources:
          requests:
            cpu: "1"
            memory: "4000000000"
          limits:
            cpu: "1"
            memory: "4000000000"
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - name: scratch
          mountPath: "/tmp"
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
---
apiVersion: kubernetes.dask.org/v1
kind: DaskAutoscaler
metadata:
  name: dctx
  labels:
    app.kubernetes.io/name: dctx
spec:
  cluster: dctx
  minimum: 2
  maximum: 16
