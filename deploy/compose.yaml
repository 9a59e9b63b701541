# The whole production stack on one machine, with moto in place of AWS. From the repository's root:
#   sh deploy/secrets.sh > deploy/.env
#   docker compose -f deploy/compose.yaml up --build --wait
# moto keeps files and queues in memory, so this is for rehearsals. docs/deployment.md has the rest.
name: usher

x-usher: &usher
  image: usher:compose
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 60s

x-queues: &queues
  AWS_ACCESS_KEY_ID: moto
  AWS_SECRET_ACCESS_KEY: moto
  AWS_EC2_METADATA_DISABLED: "true"
  USHER_AWS_REGION: us-east-1
  USHER_AWS_ENDPOINT: http://moto:5000
  USHER_MESSAGES: sqs
  USHER_SQS_PREFIX: usher
  USHER_SQS_LARGE_MESSAGES: s3://usher-messages

x-server: &server
  <<: *usher
  command: [serve]
  env_file: [{path: server.env, required: false}]
  environment:
    <<: *queues
    USHER_LISTEN: 0.0.0.0:8080
    USHER_DATABASE: postgres://usher@postgres:5432/usher?sslmode=disable
    PGPASSWORD: ${DATABASE_PASSWORD:?run secrets.sh}
    USHER_EVENTSTORE: esdb://eventstoredb:2113?tls=false
    USHER_FILES: s3://usher-files/files
    USHER_REGISTRY: dynamodb
    USHER_DYNAMODB_TABLE: agents
    USHER_ALERTS_SNS_TOPIC_ARN: arn:aws:sns:us-east-1:123456789012:usher-alerts
    USHER_ADMIN_TOKEN: ${USHER_ADMIN_TOKEN:?run secrets.sh}
    USHER_MASTER_KEY: ${USHER_MASTER_KEY:?run secrets.sh}
    USHER_AGENTS_ROLES: "[]"
    USHER_AGENTS_TOKENS_INTAKE: ${INTAKE_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_VERIFICATION: ${VERIFICATION_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_PROVISIONING: ${PROVISIONING_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_COMMUNICATIONS: ${COMMUNICATIONS_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_EXTRACTOR_PDF: ${EXTRACTOR_PDF_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_EXTRACTOR_HTML: ${EXTRACTOR_HTML_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_EXTRACTOR_IMAGE: ${EXTRACTOR_IMAGE_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_CLASSIFIER_TYPE: ${CLASSIFIER_TYPE_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_CLASSIFIER_LANGUAGE: ${CLASSIFIER_LANGUAGE_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_SUMMARIZER: ${SUMMARIZER_TOKEN:?run secrets.sh}
    USHER_AGENTS_TOKENS_QUALITY_CHECK: ${QUALITY_CHECK_TOKEN:?run secrets.sh}
  # Agents know both replicas by one name, and are not on the databases' network.
  networks: {default: {aliases: [server]}, storage: {}}
  depends_on:
    postgres: {condition: service_healthy}
    eventstoredb: {condition: service_healthy}
    moto: {condition: service_healthy}
  healthcheck: {test: [CMD, usher, health, "http://127.0.0.1:8080/ready"], interval: 5s, start_period: 60s}

x-agent: &agent
  <<: *usher
  depends_on:
    server-1: {condition: service_healthy}
    server-2: {condition: service_healthy}
  healthcheck: {test: [CMD, usher, health, "http://127.0.0.1:8081/health"], interval: 10s, start_period: 60s}

x-agent-environment: &agent-environment
  <<: *queues
  USHER_SERVER: http://server:8080

services:
  server-1:
    <<: *server
    build: {context: .., dockerfile: deploy/Dockerfile}
    ports: ["127.0.0.1:8080:8080"]
  server-2:
    <<: *server
    ports: ["127.0.0.1:8090:8080"]

  intake:
    <<: *agent
    command: agent --role intake --listen 0.0.0.0:8081
    env_file: [{path: intake.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${INTAKE_TOKEN}"}
  verification:
    <<: *agent
    command: agent --role verification --listen 0.0.0.0:8081
    env_file: [{path: verification.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${VERIFICATION_TOKEN}"}
  provisioning:
    <<: *agent
    command: agent --role provisioning --listen 0.0.0.0:8081
    env_file: [{path: provisioning.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${PROVISIONING_TOKEN}"}
  communications:
    <<: *agent
    command: agent --role communications --listen 0.0.0.0:8081
    env_file: [{path: communications.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${COMMUNICATIONS_TOKEN}"}
  extractor-pdf:
    <<: *agent
    command: agent --role extractor-pdf --listen 0.0.0.0:8081
    env_file: [{path: extractor-pdf.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${EXTRACTOR_PDF_TOKEN}"}
  extractor-html:
    <<: *agent
    command: agent --role extractor-html --listen 0.0.0.0:8081
    env_file: [{path: extractor-html.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${EXTRACTOR_HTML_TOKEN}"}
  extractor-image:
    <<: *agent
    command: agent --role extractor-image --listen 0.0.0.0:8081
    env_file: [{path: extractor-image.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${EXTRACTOR_IMAGE_TOKEN}"}
  classifier-type:
    <<: *agent
    command: agent --role classifier-type --listen 0.0.0.0:8081
    env_file: [{path: classifier-type.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${CLASSIFIER_TYPE_TOKEN}"}
  classifier-language:
    <<: *agent
    command: agent --role classifier-language --listen 0.0.0.0:8081
    env_file: [{path: classifier-language.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${CLASSIFIER_LANGUAGE_TOKEN}"}
  summarizer:
    <<: *agent
    command: agent --role summarizer --listen 0.0.0.0:8081
    env_file: [{path: summarizer.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${SUMMARIZER_TOKEN}"}
  quality-check:
    <<: *agent
    command: agent --role quality-check --listen 0.0.0.0:8081
    env_file: [{path: quality-check.env, required: false}]
    environment: {<<: *agent-environment, USHER_TOKEN: "${QUALITY_CHECK_TOKEN}"}

  postgres:
    image: pgvector/pgvector:pg18
    environment: {POSTGRES_USER: usher, POSTGRES_PASSWORD: "${DATABASE_PASSWORD}"}
    networks: [storage]
    volumes: ["postgres:/var/lib/postgresql"]
    # Over TCP, because the server that makes the database listens only on a socket.
    healthcheck: {test: [CMD, pg_isready, --host, 127.0.0.1, --username, usher], interval: 2s, start_period: 60s}

  eventstoredb:
    image: eventstore/eventstore:24.10
    environment: {EVENTSTORE_INSECURE: "true", EVENTSTORE_RUN_PROJECTIONS: None, EVENTSTORE_TELEMETRY_OPTOUT: "true"}
    networks: [storage]
    volumes: ["eventstoredb:/var/lib/eventstore"]
    healthcheck: {test: [CMD, curl, --fail, --silent, "http://127.0.0.1:2113/health/live"], interval: 2s, start_period: 60s}

  moto:
    image: motoserver/moto:5.1.22
    environment:
      AWS_ACCESS_KEY_ID: moto
      AWS_SECRET_ACCESS_KEY: moto
      AWS_DEFAULT_REGION: us-east-1
      AWS_ENDPOINT_URL: http://127.0.0.1:5000
    # The check makes the buckets and the topic, so they are back after a restart. Usher makes the queues and the table.
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import boto3
          for name in "usher-files", "usher-messages":
              boto3.client("s3").create_bucket(Bucket=name)
          boto3.client("sns").create_topic(Name="usher-alerts")
      interval: 30s
      start_period: 60s

networks:
  storage: {internal: true}

volumes:
  postgres: {}
  eventstoredb: {}
