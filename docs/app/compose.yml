# The App with PostgreSQL. docs/app.md says how to start it.
name: govbot

services:
  govbot:
    build: ../..
    command: [serve, --host, 0.0.0.0, --port, "8080"]
    user: govbot
    init: true # reaps the processes of a check that was ended
    restart: unless-stopped
    environment:
      GOVBOT_APP_ID: ${GOVBOT_APP_ID:?}
      GOVBOT_PRIVATE_KEY: ${GOVBOT_PRIVATE_KEY:?}
      GOVBOT_WEBHOOK_SECRET: ${GOVBOT_WEBHOOK_SECRET:?}
      GITHUB_API_URL: ${GITHUB_API_URL:-https://api.github.com}
      GOVBOT_DATABASE_URL: postgresql://govbot:${POSTGRES_PASSWORD:?}@postgres/govbot
    ports:
      - 127.0.0.1:8080:8080 # for the proxy that ends TLS
    volumes:
      - cache:/data
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz', timeout=9)"]
      timeout: 10s
    stop_grace_period: 15s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: govbot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - queue:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, govbot]
      interval: 2s
      retries: 30

volumes:
  cache:
  queue:
