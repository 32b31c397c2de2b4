# A team's memory: PostgreSQL, two servers, and a proxy that adds TLS. See docs/teams.md.
name: agentmemory

x-server: &server
  build: ..
  restart: unless-stopped
  # Longer than the ten seconds that a server takes at most to finish its requests.
  stop_grace_period: 20s
  environment:
    AGENTMEMORY_DATABASE_URL: postgresql://agentmemory@postgres/agentmemory
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
    AGENTMEMORY_SECRET: ${AGENTMEMORY_SECRET:?Set AGENTMEMORY_SECRET in deploy/.env}
    AGENTMEMORY_ALLOWED_HOSTS: ${DOMAIN:?Set DOMAIN in deploy/.env}
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    command: postgres -c shared_buffers=1GB
    environment:
      POSTGRES_USER: agentmemory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first start runs a passing server on its socket alone.
      test: pg_isready --host 127.0.0.1 --username agentmemory
      interval: 3s
      retries: 40

  server1: *server
  server2: *server

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports:
      - "80:80"
      - "443:443"
    environment:
      DOMAIN: ${DOMAIN}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  postgres:
  certificates:
