# Alerts for Atajo's servers and workers, which Prometheus must scrape as the job "atajo". See docs/monitoring.md.
#
# An alert on a rate over 5 minutes waits for longer than that, so that a single failure does not fire it.
groups:
  - name: atajo-requests
    rules:
      - alert: AtajoDown
        expr: up{job="atajo"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot reach {{ $labels.instance }}.
          description: >-
            Check that the process is running, and read the last line of its log. If it runs, check --ops-listen and any
            firewall.

      - alert: AtajoVisitsFailing
        expr: rate(atajo_request_failures_total{kind="visit"}[5m]) > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: Visitors cannot reach links on {{ $labels.instance }}.
          description: >-
            Search the log for "a request failed" with the operation "visit". Its error names the cause, which is
            usually the database.

      - alert: AtajoWritesFailing
        expr: rate(atajo_request_failures_total{kind="write"}[5m]) > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: Creates or edits are failing on {{ $labels.instance }}.
          description: Search the log for "a request failed", and run "atajo doctor".

      - alert: AtajoReadsFailing
        expr: rate(atajo_request_failures_total{kind="read"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Reads through the API or the dashboard are failing on {{ $labels.instance }}.
          description: Search the log for "a request failed". A search or a list that times out needs a narrower filter.

      - alert: AtajoOverloaded
        expr: rate(atajo_request_failures_total{kind="other"}[5m]) > 0
        for: 6m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} is rejecting connections or large requests.
          description: >-
            Limit the connections of each client in your proxy, add a node, or raise --max-connections and the limit on
            open files.

      - alert: AtajoLookupsShed
        expr: rate(atajo_lookups_shed_total{limit="node"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} is rejecting visits to uncached codes without a look-up.
          description: >-
            If most visits get 404, somebody is scanning codes, and you can block them in your proxy. Otherwise the
            database is too slow, and needs Redis in front of it or more capacity.

      - alert: AtajoLogLinesDropped
        expr: increase(atajo_log_lines_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} is dropping log lines.
          description: Check the program that reads its standard error, or turn --access-log off.

      # An ordered certificate is renewed with a third of its life left, so this suits those that last over 21 days.
      - alert: AtajoCertificateExpiring
        expr: min by (job, name) (atajo_certificate_expiry_seconds) < 7 * 86400
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The certificate of {{ $labels.name }} ends within 7 days, or has ended.
          description: >-
            Run "atajo domains certificates", which gives the cause and the mend. If it is your own certificate, replace
            the files of --tls-cert and --tls-key on every node.

  - name: atajo-database
    rules:
      - alert: AtajoDatabaseDown
        expr: atajo_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} gets no answer from the database, and serves only cached links.
          description: >-
            Run "atajo doctor" on the node. Check the database server, its limit on connections, any pooler, and the
            network.

      - alert: AtajoDatabaseReadOnly
        expr: atajo_database_writable == 0 and atajo_database_up == 1 and atajo_database_standby == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The database refuses the writes of {{ $labels.instance }}.
          description: >-
            Free disk space, since hosted PostgreSQL and SQLite stop writing on a full disk. Then turn
            default_transaction_read_only off, if it is on.

      - alert: AtajoDatabaseIsStandby
        expr: atajo_database_standby == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The database address of {{ $labels.instance }} leads to a standby.
          description: Point the address in --database at the primary, or finish the failover by promoting the standby.

      - alert: AtajoDatabasePoolExhausted
        expr: rate(atajo_database_pool_wait_seconds_total[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Queries on {{ $labels.instance }} keep waiting for the pool "{{ $labels.pool }}".
          description: >-
            Look for slow queries and locks in pg_stat_activity. If the database has room, give the node more
            connections: see "PostgreSQL" in docs/cluster.md.

      - alert: AtajoEditsNotArriving
        expr: atajo_feed_age_seconds > 10
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} is missing edits, and may redirect to old targets.
          description: Restore its connection to the primary. After --max-staleness it stops serving from its caches.

  - name: atajo-clicks
    rules:
      - alert: AtajoClicksDropped
        expr: increase(atajo_clicks_dropped_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} is losing clicks.
          description: >-
            Free space on the disk of --data or raise --spool-size, and restore Kafka or the database so that the spool
            empties.

      - alert: AtajoClicksNotRecorded
        expr: >-
          sum by (job) (rate(atajo_clicks_recorded_total[5m])) == 0 and (sum by (job) (deriv(atajo_spool_bytes[5m])) > 0
          or max by (job) (atajo_kafka_lag_batches) > 0)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Clicks are waiting, and no node or worker is recording them.
          description: >-
            Search the logs for "fails; retrying". With Kafka, run at least one worker, or one node without
            --no-consume.

      - alert: AtajoSpoolBacklog
        expr: atajo_spool_bytes > 100e6
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} has a backlog of clicks on its disk.
          description: >-
            Search the log for "shipping clicks", and restore Kafka or the database. Do not delete the node's data
            folder.

      - alert: AtajoClickLogBehind
        expr: max by (job) (atajo_click_log_pending_seconds) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            Single clicks are not being shipped to ClickHouse, or not being sorted into the built-in log.
          description: >-
            Search the log for "ClickHouse" and "click log", and run "atajo doctor". Totals go on. The clicks wait in
            the database, and the oldest are lost once they exceed --click-log-size.

      - alert: AtajoSpoolFailing
        expr: increase(atajo_spool_errors_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} cannot write clicks to its spool.
          description: Free space on the disk of --data, or raise --spool-size.

      - alert: AtajoSpoolDamaged
        expr: increase(atajo_spool_damaged_files_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} has found damaged files in its spool.
          description: Check the disk of --data. The intact batches of those files were counted.

      - alert: AtajoClickBatchesDeadLettered
        expr: increase(atajo_click_batches_set_aside_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} is dead-lettering batches of clicks instead of counting them.
          description: >-
            The log gives the reason. Give each installation its own --kafka-topic. To retry a batch, stop the node and
            move its file from spool/aside into spool.

  - name: atajo-kafka-and-redis
    rules:
      - alert: AtajoKafkaConsumerDown
        expr: atajo_kafka_consumer_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} cannot consume clicks from Kafka.
          description: >-
            Run "atajo doctor" on the node. Check the brokers, and that the ACLs allow the topic and the consumer group.

      - alert: AtajoKafkaLagging
        expr: atajo_kafka_delay_seconds > 60 and atajo_kafka_consumer_up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Clicks wait in Kafka for over a minute before {{ $labels.instance }} records them.
          description: >-
            Check that the database accepts writes and has capacity. If it does, add workers, up to one for each
            partition.

      - alert: AtajoRedisDown
        expr: atajo_redis_up == 0 or atajo_redis_shards_down > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} is running without Redis, or without a part of it.
          description: Run "atajo doctor" on the node, and restore Redis. Until then the database takes its look-ups.

      - alert: AtajoRateLimitsNotShared
        expr: atajo_rate_limits_shared == 0 and atajo_redis_up == 1 and atajo_redis_shards_down == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} applies rate limits on its own, although Redis is up.
          description: >-
            Run "atajo doctor" on the node. Give Redis the eviction policy allkeys-lfu, and allow the commands that it
            refuses.
