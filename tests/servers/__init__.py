"""Real database servers for the tests, by name."""

from servers import mariadb, mysql, postgres

SERVERS = {"mysql": mysql.find, "mariadb": mariadb.find, "postgres": postgres.find}
