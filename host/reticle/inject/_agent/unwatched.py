"""Libraries that the agent does not follow. Once the app has imported one, what it could do is never absent."""

import sys

from reticle.inject._agent import installed
from reticle.inject._agent.protocol import Sort, Unwatched

LIBRARIES: dict[Sort, str] = {
    "sql": """adbc_driver_manager aiomysql aioodbc aiopg apsw arango asyncmy cassandra clickhouse_connect
        clickhouse_driver connectorx couchbase
        cx_Oracle duckdb edgedb firebird gel google.cloud.bigquery google.cloud.datastore google.cloud.firestore
        google.cloud.spanner ibm_db libsql libsql_client libsql_experimental mariadb mssql_python mysql.connector neo4j
        oracledb pg8000 pgdb postgrest prisma psqlpy psycopg2cffi pymongo pymssql pynamodb pyodbc pysqlite3 rethinkdb
        snowflake.connector sqlcipher3 sqlean surrealdb tinydb turso""",
    "mail": """brevo_python mailchimp_transactional mailersend mailgun mailjet_rest mailtrap mandrill postmark
        postmarker pystmark resend sendgrid sib_api_v3_sdk sparkpost""",
    "call": """aiosonic curl_cffi grpc grpclib niquests primp pycurl rnet tls_client tornado.curl_httpclient
        tornado.simple_httpclient treq""",
    "any": """aio_pika aiokafka apscheduler arq background_task confluent_kafka dbos django_q faststream
        google.cloud.pubsub_v1 google.cloud.tasks_v2 hatchet_sdk inngest kafka nats pgqueuer pika prefect
        procrastinate ray rq_scheduler saq spinach streaq taskiq tasktiger temporalio""",
}
_OPAQUE_DRIVERS = ("sqlite3", "psycopg2")
"""Their connections are followed only if they were opened through the agent."""


def unwatched_libraries() -> list[Unwatched]:
    found = [
        Unwatched(what=f"the app uses {name}, which Reticle does not watch", hides=sort)
        for sort, names in LIBRARIES.items()
        for name in names.split()
        if name in sys.modules
    ]
    if not any(name in sys.modules for name in ("django.db.backends.base.base", "sqlalchemy")):
        advice = "was imported before Reticle's middleware; start the server with `reticle run -- COMMAND`"
        found += [
            Unwatched(what=f"{name} {advice}", hides="sql") for name in _OPAQUE_DRIVERS if name in installed.came_late
        ]
    return found
