"""pyfim, reading one joined row for each project: of tag ids, where the table has them."""

import sys

from common import connect, mine_with_pyfim

url, table, support = sys.argv[1:]
connection = connect(url)
cursor = connection.cursor()
project, tag, names = "project_id", "tag_name", None
if table == "post_tags":
    cursor.execute("SELECT id, name FROM tags")
    project, tag, names = "post_id", "tag_id", {str(n): name for n, name in cursor.fetchall()}
if url.startswith("postgresql"):
    joined = f"string_agg({tag}, '\t')"
else:
    cursor.execute("SET group_concat_max_len = 1000000")
    joined = f"GROUP_CONCAT({tag} SEPARATOR '\t')"
cursor.execute(f"SELECT {joined} FROM {table} GROUP BY {project}")
mine_with_pyfim(connection, [tags.split("\t") for (tags,) in cursor.fetchall()], support, names)
