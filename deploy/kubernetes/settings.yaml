# The settings of every Atajo container. Edit the base URL, and add what your cluster has. docs/kubernetes.md says how
# to create the secrets and apply these files.
apiVersion: v1
kind: ConfigMap
metadata:
  name: atajo
  labels:
    app.kubernetes.io/name: atajo
data:
  ATAJO_BASE_URL: https://go.example.com

  # Each of these names a key of the Secret "atajo". Files keep secrets out of the process's environment.
  ATAJO_DATABASE_FILE: /etc/atajo/database
  ATAJO_ADMIN_KEY_FILE: /etc/atajo/admin-key
  # ATAJO_REDIS_FILE: /etc/atajo/redis
  # ATAJO_KAFKA_PASSWORD_FILE: /etc/atajo/kafka-password
  # ATAJO_KAFKA: kafka:9092

  ATAJO_LISTEN: ":8080"
  ATAJO_OPS_LISTEN: ":9090"
  ATAJO_DATA: /data
  ATAJO_LOG_FORMAT: json
  # A pod goes on serving for this long after it is told to stop, while proxies take it out of rotation.
  ATAJO_SHUTDOWN_DELAY: 10s
