# The nodes. They are a StatefulSet because each keeps its undelivered clicks on a volume of its own. After you lower
# the number of replicas, run jobs/drain.yaml on each volume that is left over.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: atajo
  labels:
    app.kubernetes.io/name: atajo
spec:
  serviceName: atajo-nodes
  replicas: 2
  # Nodes may start at the same time, even on an empty database.
  podManagementPolicy: Parallel
  # A volume may still hold clicks when its pod is gone.
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  selector:
    matchLabels:
      app.kubernetes.io/name: atajo
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: atajo
        app.kubernetes.io/component: server
    spec:
      # Otherwise every Service whose name begins with "atajo" would add variables that look like settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # ATAJO_SHUTDOWN_DELAY, 10 s for running requests, 5 s for the last clicks, 3 s to leave Kafka's consumer group
      # and flush the log, 2 s to ship to ClickHouse, 1 s for the last uses of API keys, and a margin.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: atajo
              app.kubernetes.io/component: server
      initContainers:
        # The server would migrate by itself, but the start-up probe could end a long migration.
        - name: migrate
          image: registry.example.com/atajo:VERSION
          args: [migrate]
          envFrom:
            - configMapRef: {name: atajo}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /etc/atajo, readOnly: true}
      containers:
        - name: atajo
          image: registry.example.com/atajo:VERSION
          args: [serve]
          envFrom:
            - configMapRef: {name: atajo}
          env:
            # Go collects garbage harder near this size, which is below the limit on memory.
            - {name: GOMEMLIMIT, value: 1280MiB}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          # No probe depends on the database, since a node serves its cached links without it.
          startupProbe:
            httpGet: {path: /-/healthy, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 2
          # This probe is on the private port. A flood can fill the public one, and a restart would not help.
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # There is no limit on CPU, because throttling delays redirects. The limit on memory has room for the default
          # --cache-size and --max-connections, and for large requests.
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /etc/atajo, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: atajo, defaultMode: 288} # 0440
  volumeClaimTemplates:
    # It has room for the default --spool-size of 1 GiB, dead letters and temporary files.
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
