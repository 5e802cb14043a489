# A whole production server. docs/deployment.md goes from an empty machine to a live study.
name: credence

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # Rotates, so that logs cannot fill the disk.

x-credence: &credence
  <<: *service
  build: .
  init: true
  environment:
    DATABASE_URL: postgres://credence@/credence?host=/var/run/postgresql
    CREDENCE_PUBLIC_URL: &public-url ${CREDENCE_PUBLIC_URL:-http://localhost}
    CREDENCE_SECRET_KEY: ${CREDENCE_SECRET_KEY:-}
    # Only the proxy can reach the web service, from whichever private address Docker gives it.
    CREDENCE_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7
    CREDENCE_RECRUITER_RULES: ${CREDENCE_RECRUITER_RULES:-}
  volumes:
    - data:/data # Holds the generated secret key, which web and worker share.
    - socket:/var/run/postgresql

services:
  db:
    <<: *service
    image: &postgres postgres:17
    # With no network, only services that mount the socket can connect, so there is no password to set or leak.
    network_mode: none
    environment:
      POSTGRES_USER: credence
      POSTGRES_HOST_AUTH_METHOD: trust
    # Postgres would otherwise log a failed statement with its tokens and recruiter IDs.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    shm_size: 256m
    volumes:
      - postgres:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:
      # Over TCP, because the temporary server of the first start already answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, credence]
      interval: 5s
      start_period: 60s

  web:
    <<: *credence
    command: [credence, serve, --host, 0.0.0.0, --no-jobs]
    depends_on:
      db: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz', timeout=4)"]
      interval: 10s
      timeout: 5s
      start_period: 120s

  worker:
    <<: *credence
    command: [credence, worker]
    cpu_shares: 128 # Of the usual 1024. A fit's low priority counts only within its own container.
    depends_on:
      web: { condition: service_healthy } # The web service migrates.

  proxy:
    <<: *service
    image: caddy:2
    # Caddy would take a final slash to mean that only the home page is served.
    command: [sh, -c, "CREDENCE_PUBLIC_URL=$${CREDENCE_PUBLIC_URL%/} exec caddy run --config /etc/caddy/Caddyfile"]
    environment:
      CREDENCE_PUBLIC_URL: *public-url
    ports: ["80:80", "443:443", "443:443/udp"] # UDP carries HTTP/3, which Caddy offers to browsers.
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [web]

  backup:
    <<: *service
    image: *postgres
    network_mode: none
    init: true
    entrypoint: [sh, -c, "while :; do sh /backup.sh /backups; sleep 3600; done"]
    environment:
      PGUSER: credence
    volumes:
      - ./deploy/backup.sh:/backup.sh:ro
      - ./backups:/backups
      - socket:/var/run/postgresql
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      # `up --wait` waits for the first pass, so the check comes soon and a dump that is under way counts.
      test: [CMD-SHELL, "find /backups -name 'credence-*.dump*' -mmin -90 | grep -q ."]
      interval: 2s
      start_period: 30s

volumes:
  certificates:
  data:
  postgres:
  socket:
