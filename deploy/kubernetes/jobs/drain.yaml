# Delivers the clicks that a removed node has left on its volume. Replace ORDINAL with the node's number. The job
# completes only once the spool is empty, and the volume can then be deleted.
apiVersion: batch/v1
kind: Job
metadata:
  name: atajo-drain-ORDINAL
  labels:
    app.kubernetes.io/name: atajo
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: atajo
        app.kubernetes.io/component: drain
    spec:
      restartPolicy: OnFailure
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: drain
          image: registry.example.com/atajo:VERSION
          args: [drain]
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
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: data-atajo-ORDINAL}
        - name: secrets
          secret: {secretName: atajo, defaultMode: 288} # 0440
