# docker compose up          MySQL, with the example loaded and mined
# docker compose --profile mariadb up mariadb, or the same for postgres: another server
#
# The passwords are for trying it out: each port is open to this machine alone.
name: miner

x-health: &health
  interval: 2s
  timeout: 5s
  retries: 60

services:
  mysql:
    image: mysql:8.4
    environment:
      MYSQL_DATABASE: miner
      MYSQL_USER: miner
      MYSQL_PASSWORD: ${MINER_PASSWORD:-miner}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    ports: ["127.0.0.1:${MINER_MYSQL_PORT:-3306}:3306"]
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      <<: *health
      # Over TCP: the server that sets up the data folder listens only on a socket.
      test: ["CMD-SHELL", "MYSQL_PWD=$$MYSQL_PASSWORD mysql -h127.0.0.1 -uminer miner -e 'SELECT 1'"]

  miner:
    build: .
    depends_on:
      mysql: { condition: service_healthy }
    environment:
      MINER_DB: mysql://miner:${MINER_PASSWORD:-miner}@mysql/miner
    command: ["sh", "-c", "miner migrate && miner load examples/tags.csv && miner mine"]

  mariadb:
    profiles: [mariadb]
    image: mariadb:10.11
    environment:
      MARIADB_DATABASE: miner
      MARIADB_USER: miner
      MARIADB_PASSWORD: ${MINER_PASSWORD:-miner}
      MARIADB_RANDOM_ROOT_PASSWORD: "yes"
    ports: ["127.0.0.1:${MINER_MARIADB_PORT:-3307}:3306"]
    volumes: ["mariadb:/var/lib/mysql"]
    healthcheck:
      <<: *health
      test: ["CMD", "healthcheck.sh", "--connect", "--innodb_initialized"]

  postgres:
    profiles: [postgres]
    image: postgres:15
    environment:
      POSTGRES_USER: miner
      POSTGRES_PASSWORD: ${MINER_PASSWORD:-miner}
    ports: ["127.0.0.1:${MINER_POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "miner"]

volumes:
  mysql:
  mariadb:
  postgres:
