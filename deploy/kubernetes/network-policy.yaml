# The port for metrics and profiles has no access control. Edit the namespace to be that of your Prometheus.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: atajo
  labels:
    app.kubernetes.io/name: atajo
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: atajo
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: http}
    - ports:
        - {port: metrics}
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
