# Untested: these containers have not been run.
# One relay on a durable Redis, on this host's loopback. Put a proxy that does TLS in front.
#
#   export REDIS_PASSWORD=$(openssl rand -hex 24)
#   docker compose up --detach
#   docker compose exec relay unsay-relay invite --url http://127.0.0.1:8080
#   docker compose cp relay:/data/relay.key .    # keep this copy somewhere safe
name: unsay

services:
  relay:
    build: { context: .., dockerfile: relay/Dockerfile }
    environment:
      UNSAY_REDIS: redis://:${REDIS_PASSWORD:?set it to a long random hex string}@redis:6379
      UNSAY_PUBLIC_URL: # these two are passed on from your shell, if set
      UNSAY_TRUST_PROXY:
    ports: ["127.0.0.1:8080:8080"]
    networks: [default, store]
    volumes: ["key:/data"]
    read_only: true
    cap_drop: [ALL]
    ulimits: { nofile: 65536 }
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      redis: { condition: service_healthy }

  redis:
    image: valkey/valkey:9
    command: [valkey-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: valkey-cli ping | grep -q PONG
      interval: 5s
    networks: [store]
    volumes: ["data:/data"]
    restart: unless-stopped

networks:
  store: { internal: true }

volumes:
  key:
  data:
