# Everything on one machine. See docs/deploy.md.
#   export DASHBOARD_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build

x-aston: &aston
  image: aston-monitor
  build: &build
    context: ..
    dockerfile: deploy/Dockerfile
  environment: &environment
    ASTON_KAFKA__BROKERS: kafka:19092
    ASTON_MODELS__STORE: /var/lib/aston/models
  depends_on:
    kafka:
      condition: service_healthy
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *aston
  restart: unless-stopped
  stop_grace_period: 15s
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]
    interval: 15s
    timeout: 10s
    start_period: 60s

x-slim: &slim
  image: aston-monitor:slim
  build:
    <<: *build
    target: slim

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: CONTAINERS://0.0.0.0:19092,HOST://0.0.0.0:9092,CONTROLLER://kafka:9093
      KAFKA_ADVERTISED_LISTENERS: CONTAINERS://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTAINERS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      start_period: 60s

  worker:
    <<: [*slim, *service]
    command: [worker, --host, 0.0.0.0, --port, "8080"]
    volumes: ["models:/var/lib/aston/models:ro"]
    deploy:
      replicas: 2

  trainer:
    <<: *service
    command: [trainer, --host, 0.0.0.0, --port, "8080"]
    volumes: ["models:/var/lib/aston/models"]

  dashboard:
    <<: [*slim, *service]
    command: [dashboard, --host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:8765:8080"]
    environment:
      <<: *environment
      ASTON_DASHBOARD__TOKEN: ${DASHBOARD_TOKEN:?set it to 16 or more random characters}

  # Also runs any other command: docker compose run --rm replay train /logs/log.xes
  replay:
    <<: *aston
    profiles: [replay]
    command: [replay, "/logs/${LOG_FILE:-log.xes}", --rate, "${REPLAY_RATE:-100}"]
    volumes: ["models:/var/lib/aston/models", "${LOG_FOLDER:-./logs}:/logs:ro"]

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [prometheus]
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro"]

volumes:
  kafka:
  models:
