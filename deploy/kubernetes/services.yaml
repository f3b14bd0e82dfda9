# Point your Ingress or Gateway at this Service.
apiVersion: v1
kind: Service
metadata:
  name: atajo
  labels:
    app.kubernetes.io/name: atajo
spec:
  selector:
    app.kubernetes.io/name: atajo
    app.kubernetes.io/component: server
  ports:
    - {name: http, port: 80, targetPort: http}
---
# This Service names each node, so that Prometheus can find them all.
apiVersion: v1
kind: Service
metadata:
  name: atajo-nodes
  labels:
    app.kubernetes.io/name: atajo
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: atajo
    app.kubernetes.io/component: server
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
