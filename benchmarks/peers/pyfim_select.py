"""pyfim after a plain SELECT."""

import sys

from common import baskets_of, connect, mine_with_pyfim

url, table, support = sys.argv[1:]
connection = connect(url)
cursor = connection.cursor()
cursor.execute(f"SELECT project_id, tag_name FROM {table}")
mine_with_pyfim(connection, baskets_of(cursor.fetchall()), support)
