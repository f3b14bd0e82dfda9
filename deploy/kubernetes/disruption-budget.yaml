# Maintenance of the cluster stops one node at a time.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: atajo
  labels:
    app.kubernetes.io/name: atajo
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: atajo
      app.kubernetes.io/component: server
