# Two nodes behind nginx, with PostgreSQL, Redis and Kafka, on one machine.
# docs/cluster.md says how to start it.
name: atajo

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    ATAJO_BASE_URL: ${ATAJO_BASE_URL:-http://localhost:8080}
    ATAJO_ADMIN_KEY: ${ATAJO_ADMIN_KEY:?set it to 24 or more random characters}
    ATAJO_DATABASE: postgres://atajo:${POSTGRES_PASSWORD:?set it to random letters and digits}@postgres/atajo?sslmode=disable
    ATAJO_REDIS: redis://redis:6379
    ATAJO_KAFKA: kafka:9092
    # Docker assigns nginx an address from one of these private ranges.
    ATAJO_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  # A node needs PostgreSQL to start, but can start without Redis and Kafka.
  depends_on:
    postgres:
      condition: service_healthy
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Allow time to finish running requests and deliver the last clicks.
  stop_grace_period: 30s
  restart: unless-stopped

services:
  # Each node needs its own volume for its click spool, so the nodes cannot be replicas of one service.
  node1:
    <<: *node
    volumes: ["node1:/data"]
  node2:
    <<: *node
    volumes: ["node2:/data"]

  nginx:
    image: nginx:1.28-alpine
    ports: ["127.0.0.1:8080:80"]
    volumes: ["./nginx/atajo.conf:/etc/nginx/conf.d/default.conf:ro"]
    configs:
      - {source: listen, target: /etc/nginx/atajo/listen.conf}
      - {source: nodes, target: /etc/nginx/atajo/nodes.conf}
    # nginx resolves the nodes' addresses only at startup, so it must restart when they do.
    depends_on:
      node1: {condition: service_started, restart: true}
      node2: {condition: service_started, restart: true}
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: atajo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Check over TCP, because the image keeps that port closed while it initialises a new database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, atajo]
      interval: 2s
      retries: 60
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lfu]
    restart: unless-stopped

  kafka:
    image: apache/kafka:4.3.2
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    restart: unless-stopped

configs:
  listen:
    content: listen 80;
  nodes:
    content: server node1:8080; server node2:8080;

volumes:
  node1:
  node2:
  postgres:
  kafka:
