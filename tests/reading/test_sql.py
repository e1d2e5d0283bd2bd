"""A query gives the figures of the same rows in a file, changes nothing and leaks nothing."""

import datetime
import sqlite3
import sys
from contextlib import closing
from urllib.parse import urlsplit

import duckdb
import pyarrow as pa
import pytest
from adbc_driver_postgresql import dbapi

from auditor.core.column_options import SampleOptions
from auditor.core.errors import AuditError, InputError
from auditor.core.source_options import (
    SourceOptions,
    hiding_secrets,
    without_password,
    without_secrets,
)
from auditor.io.digest import digest_of_rows
from auditor.io.sources import sha256_of
from auditor.prepare.load import read_input

DAYS = [datetime.date(2026, 1, 1), datetime.date(2026, 1, 2)]
ALL = "SELECT customer_id, y_pred, y_true, sex FROM scores"


@pytest.fixture(scope="module", params=["postgresql", "sqlite", "duckdb"])
def database(request, people, tmp_path_factory):
    frame = people.assign(day=DAYS * (len(people) // 2))
    path = tmp_path_factory.mktemp("database") / "my scores.db"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres")
        with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.adbc_ingest("scores", pa.Table.from_pandas(frame), mode="replace")
        return url
    if request.param == "sqlite":
        with closing(sqlite3.connect(path)) as connection:
            frame.astype({"day": str}).to_sql("scores", connection, index=False)
    else:
        with duckdb.connect(path) as connection:
            connection.from_arrow(pa.Table.from_pandas(frame)).create("scores")
    return f"{request.param}:///{path}"


def test_a_query_gives_the_rows_of_the_file(database, people, write, rows_of):
    expected = rows_of(write(people.to_csv(index=False)))
    assert rows_of(None, sql=f"{ALL}; -- all of them", database=database) == expected


@pytest.mark.parametrize("date", ["{date}", "'{date}'", "DATE '{date}'"])
def test_the_date_is_bound(date, database, people, rows_of):
    query = f"{ALL} /* it's {{date}} */ WHERE day >= {date} AND day <= {date}"
    found = rows_of(None, sql=query, database=database, sql_date="2026-01-02")
    assert found == rows_of(people[1::2])


@pytest.mark.parametrize(
    ("query", "date", "message"),
    [
        (f"{ALL} WHERE day = {{date}}", "2026-01-01' OR '1'='1", "YYYY-MM-DD"),
        (f"{ALL} WHERE day = {{date}}", None, "--sql-date"),
        (f"{ALL}_{{date}}", "2026-01-01", "part of a name"),
        (f"{ALL} WHERE day LIKE '{{date}}%'", "2026-01-01", "quoted text"),
    ],
)
def test_the_date_is_never_pasted_in(query, date, message):
    with pytest.raises(InputError, match=message):
        sha256_of(None, SourceOptions(sql=query, database="duckdb://", sql_date=date))


def test_the_record_holds_the_query_and_a_hash_of_the_rows_in_any_order(database):
    record = read_input(None, SampleOptions(sql=ALL, database=database)).load().record
    reordered, fewer = (
        sha256_of([], SourceOptions(sql=f"{ALL} {ending}", database=database))
        for ending in ("ORDER BY y_pred", "WHERE customer_id > 0")
    )
    assert (record.query, record.files) == (ALL, [])
    assert record.sha256 == reordered != fewer


def test_the_hash_tells_apart_what_only_rows_can():
    tables = [
        {"a": [1.0, 2.0], "b": ["f", "m"]},
        {"a": [1.0, 2.0], "b": ["m", "f"]},
        {"a": [1.0, 2.0], "c": ["m", "f"]},
        {"a": [1.0, 2.0], "b": ["fm", ""]},
        {"a": [1.0, 2.0], "b": ["fm", None]},
        {"a": [0.0, 2.0], "b": ["f", "m"]},
        {"a": [None, 2.0], "b": ["f", "m"]},
        {"a": [1.0, 2.0, 2.0, 2.0], "b": ["f", "m", "m", "m"]},
        {"a": [-0.0, 0.0, float("nan"), None], "b": [[1], [1], [2], [2]]},
    ]
    digests = [digest_of_rows(pa.table(table)) for table in tables]
    assert len(set(digests)) == len(tables)
    backwards = ({name: cells[::-1] for name, cells in table.items()} for table in tables)
    assert [digest_of_rows(pa.table(table)) for table in backwards] == digests


def test_an_empty_result_is_an_error(database, rows_of):
    with pytest.raises(InputError, match="no rows"):
        rows_of(None, sql=f"{ALL} WHERE y_pred > 9", database=database)


def test_a_query_cannot_write(database, people, rows_of, tmp_path):
    for query in (
        "DELETE FROM scores RETURNING *",
        "WITH gone AS (DELETE FROM scores RETURNING *) SELECT * FROM gone",
        f"COMMIT; DELETE FROM scores; {ALL}",
        "DROP TABLE scores",
        f"VACUUM INTO '{tmp_path}/copy'",
        f"EXPORT DATABASE '{tmp_path}/copy'",
    ):
        with pytest.raises(InputError):
            rows_of(None, sql=query, database=database)
    assert len(rows_of(None, sql=ALL, database=database)) == len(people)
    assert not list(tmp_path.iterdir())


def test_postgresql_numerics_enums_and_uuids(postgres):
    with dbapi.connect(postgres, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute("CREATE TYPE gender AS ENUM ('f', 'm')")
    query = (
        "SELECT score::numeric(9, 3), sex::gender, gen_random_uuid() AS id, score > 1 AS label, "
        "now() AS at FROM (VALUES (1.234, 'f'), (950, 'm'), (NULL, 'm')) AS t (score, sex)"
    )
    rows, record = read_input(None, SampleOptions(sql=query, database=postgres)).load()
    assert (rows.scores.tolist(), rows.attributes[0].names) == ([1.234, 950], ["f", "m"])
    assert (record.rows_read, len(set(rows.keys))) == (3, 2)


def test_sqlite_keeps_every_digit_beside_a_blank(tmp_path):
    (tmp_path / "a.db").touch()
    query = "SELECT 0.123456789012 AS score, 'f' AS sex UNION ALL VALUES ('', 'f'), (2, 'm')"
    options = SampleOptions(sql=query, database=f"sqlite:///{tmp_path}/a.db")
    assert read_input(None, options).load().rows.scores.tolist() == [0.123456789012, 2]


def test_a_connection_that_drops_after_some_rows_is_an_error(postgres):
    query = (
        "SELECT n AS score, n % 2 AS sex, "
        "CASE WHEN n = 50000 THEN pg_terminate_backend(pg_backend_pid()) END AS dropped "
        "FROM generate_series(1, 100000) AS n"
    )
    with pytest.raises(InputError, match="The query failed"):
        read_input(None, SampleOptions(sql=query, database=postgres)).load()


def test_the_password_can_come_from_the_environment(postgres, monkeypatch):
    password = urlsplit(postgres).password
    bare = postgres.replace(f":{password}", "")
    monkeypatch.setenv("WAREHOUSE", postgres)
    monkeypatch.setenv("SECRET", password)
    monkeypatch.delenv("PGPASSWORD", raising=False)

    def digest(url):
        return sha256_of(None, SourceOptions(sql="SELECT 1 AS a", database=url))

    expected = digest(postgres)
    assert digest("${WAREHOUSE}") == digest(postgres.replace(password, "${SECRET}")) == expected
    with pytest.raises(InputError, match="password"):
        digest(bare)
    monkeypatch.setenv("PGPASSWORD", password)
    assert digest(bare) == expected


@pytest.mark.parametrize("wrong", ["Xq7sesame", "Xq7%zzsesame"])
def test_no_error_shows_the_password(wrong, postgres):
    url = postgres.replace(urlsplit(postgres).password, wrong)
    with pytest.raises(InputError) as raised:
        sha256_of(None, SourceOptions(sql="SELECT 1", database=url))
    assert "sesame" not in str(raised.value)
    assert "127.0.0.1" in str(raised.value)
    assert raised.value.__suppress_context__


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ann:sesame@host:5432/db", "postgresql://host:5432/db"),
        ("postgresql://ann:a@b/c#sesame@host/db", "postgresql://host/db"),
        ("postgresql://ann@corp.example:a/sesame@host/db", "postgresql://host/db"),
        ("postgresql://host/db?password=sesame", "postgresql://host/db"),
        ("postgresql://host:1/db?password=a@sesame", "postgresql://"),
        ("postgresql://ann:a?b=sesame@host/db", "postgresql://"),
        ("https://host/a.csv?signature=sesame", "https://host/a.csv"),
    ],
)
def test_stored_settings_hold_no_secret(url, shown):
    assert without_secrets(url) == shown
    assert "sesame" not in hiding_secrets(f"cannot reach {url}", url)
    stored = SourceOptions(database=url, join=(url,)).for_storing()
    assert "sesame" not in repr(stored)
    assert stored == stored.for_storing()
    assert "sesame" not in without_password(url)


@pytest.mark.parametrize(
    ("url", "offered"),
    [
        ("postgresql://ann:sesame@host/db", "postgresql://ann@host/db"),
        ("postgresql://ann:${A}sesame@host/db", "postgresql://ann@host/db"),
        ("postgres://h/db?password=sesame&sslmode=require", "postgres://h/db?sslmode=require"),
        ("postgresql://ann@host/db", None),
        ("postgresql://${USER}:${SECRET}@host/db?sslmode=require", None),
        ("postgresql://host/db?user=ann&password=${SECRET}", None),
        ("${DATABASE_URL}", None),
        ("s3://key:sesame@bucket/a.csv", "s3://bucket/a.csv"),
    ],
)
def test_a_url_to_run_again_loses_only_its_password(url, offered):
    assert without_password(url) == (offered or url)


def test_a_password_after_a_user_with_an_at_sign_is_not_echoed(postgres):
    url = f"postgresql://ann@127.0.0.1:sesame@127.0.0.1:{urlsplit(postgres).port}/postgres"
    with pytest.raises(InputError, match="The query failed") as failure:
        sha256_of(None, SourceOptions(sql=ALL, database=url))
    assert "sesame" not in str(failure.value)


def test_a_stored_error_names_a_missing_table(database):
    with pytest.raises(InputError) as failure:
        sha256_of(None, SourceOptions(sql="SELECT * FROM nowhere", database=database))
    assert "nowhere" in failure.value.for_storing()


@pytest.mark.parametrize(
    ("module", "extra", "source", "options"),
    [
        ("duckdb", "duckdb", None, {"sql": ALL, "database": "duckdb://"}),
        ("adbc_driver_postgresql", "postgres", None, {"sql": ALL, "database": "postgresql://"}),
        ("deltalake", "delta", ".", {}),
    ],
)
def test_a_missing_connector_names_its_extra(module, extra, source, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(AuditError, match=rf'pip install "\.\[{extra}\]"'):
        sha256_of(source, SourceOptions(**options))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (None, {}, "No file was given"),
        ("a.csv", {"database": "dbname=risk password=sesame"}, "needs a query"),
        (None, {"sql": ALL}, "needs --database"),
        (None, {"sql": ALL, "database": "host=a password=b"}, "needs --database"),
        (None, {"database": "duckdb://"}, "needs a query"),
        ("a.csv", {"sql": ALL, "database": "duckdb://"}, "either"),
        (None, {"sql": ALL, "database": "sqlite:///absent.db"}, "no database file 'absent.db'"),
        (None, {"sql": ALL, "database": "${NOT_SET_ANYWHERE}"}, "not set"),
    ],
)
def test_incomplete_settings(source, options, message):
    with pytest.raises(InputError, match=message):
        sha256_of(source, SourceOptions(**options))
