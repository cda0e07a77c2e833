# A server, two workers and NATS on one machine. See docs/deploy.md.
# It keeps to what Debian 12's docker-compose 1.29 reads, so the project is named in .env.

x-hooke: &hooke
  image: hooke
  env_file: secrets/nats.env
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  depends_on:
    nats: {condition: service_healthy}

services:
  server:
    <<: *hooke
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [--listen=0.0.0.0:50051, --http=0.0.0.0:8080, --metrics=0.0.0.0:9090, --data=/data]
    environment:
      HOOKE_SERVER_TLS_CERT: /run/secrets/tls.crt
      HOOKE_SERVER_TLS_KEY: /run/secrets/tls.key
      HOOKE_SERVER_TOKENS_FILE: /run/secrets/tokens
      HOOKE_SERVER_HTTP_HOST: "${HOOKE_HTTP_HOST:-localhost}"
    secrets: [tls.crt, tls.key, tokens]
    volumes: ["sessions:/data"]
    ports:
      - "${HOOKE_PUBLISH:-127.0.0.1}:50051:50051"
      - "${HOOKE_PUBLISH:-127.0.0.1}:8080:8080"

  worker:
    <<: *hooke
    pull_policy: never # The server's build makes its image.
    # It listens inside its container, for the image's health check.
    command: [--worker, --listen=127.0.0.1:50051, --metrics=0.0.0.0:9090]
    deploy: {replicas: 2}

  nats:
    image: nats:2.9-alpine
    command: [--config, /etc/nats/hooke.conf]
    env_file: secrets/nats.env
    volumes: ["./nats.conf:/etc/nats/hooke.conf:ro", "queue:/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s

secrets:
  tls.crt: {file: secrets/tls.crt}
  tls.key: {file: secrets/tls.key}
  tokens: {file: secrets/tokens}

volumes:
  sessions:
  queue:
