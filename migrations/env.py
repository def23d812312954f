"""Alembic writes statements into a plan, which `miner migrate` runs or prints."""

from alembic import context

plan = context.config.attributes["plan"]
context.configure(
    connection=plan.connection,
    as_sql=True,
    output_buffer=plan,
    literal_binds=True,
    transactional_ddl=False,  # the caller holds the transaction
    version_table=plan.version_table,
)
context.run_migrations()
