"""The real systems that run exports.

Each is a context that gives a function from a model and a frame of cases to a frame of answers, or that skips the test
if its program is missing. Cases reach a database as a CSV file, through the database's own loader.
"""

import io
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest

import glasswood as gw
from glasswood.models.model import frozen

SESSION_ZONE = "-08:00"
"""Of every session, so that an answer which depends on it is wrong."""
SECONDS_TO_START = 120


class Refusal(Exception):
    """The system gave an error in place of an answer."""


def _program(*names, folders=()):
    path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None) or pytest.skip(
        f"install {names[0]} to run exports on it"
    )


def _output(command, script="", **options):
    done = subprocess.run(command, input=script, capture_output=True, encoding="utf-8", **options)
    if done.returncode or "ERROR" in done.stderr:
        raise Refusal(done.stderr[:1000])
    return done.stdout


def _quoted(name, mark='"'):
    return mark + name.replace(mark, 2 * mark) + mark


def _declared(cases, own_types, stated, mark='"'):
    """Each column with the system's type for its dtype, unless the test states one."""
    by_kind = {"f": "float64", "i": "int64", "b": "bool", "M": "time"}
    declared = []
    for name, cells in cases.items():
        kind = by_kind.get(cells.dropna().infer_objects().dtype.kind, "text")
        kind = (stated or {}).get(name, kind)
        declared.append(f"{_quoted(name, mark)} {own_types.get(kind, kind)}")
    return ", ".join(declared)


def _csv(cases, folder, line_end="\r\n"):
    path = Path(folder, "cases.csv")
    cases.to_csv(path, index=False, lineterminator=line_end)
    path.chmod(0o644)
    return path


def _answers(text, **options):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, **options)


@contextmanager
def python():
    def run(model, cases, types=None):
        scope = {}
        exec(gw.export(model, "python"), scope)
        try:
            return pd.DataFrame(map(scope["predict"], cases.to_dict("records")))
        except (ValueError, KeyError) as error:
            raise Refusal(str(error)) from error

    yield run


@contextmanager
def node():
    program = _program("node")

    def run(model, cases, types=None):
        records = cases.astype(object).where(cases.notna(), None).to_dict("records")
        given = json.dumps(records, default=lambda moment: moment.isoformat())
        script = f"{gw.export(model, 'javascript')}console.log(JSON.stringify({given}.map(predict)))"
        return pd.DataFrame(json.loads(_output([program], script, env={"TZ": "America/Los_Angeles"})))

    yield run


@contextmanager
def sqlite(dialect="sqlite"):
    """Its shell loads the file, which makes a blank ''. Python's newer library runs the query."""
    shell = _program("sqlite3")
    types_of = {
        "float64": "REAL",
        "float32": "REAL",
        "int64": "INTEGER",
        "bool": "TEXT",
        "time": "TEXT",
        "zoned": "TEXT",
    }

    def run(model, cases, types=None, **options):
        with tempfile.TemporaryDirectory() as folder:
            _csv(cases, folder)
            script = (
                f"CREATE TABLE cases ({_declared(cases, types_of, types)});\n.import --csv --skip 1 cases.csv cases"
            )
            _output([shell, "cases.db"], script, cwd=folder)
            with closing(sqlite3.connect(Path(folder, "cases.db"))) as connection:
                try:
                    return pd.read_sql(gw.export(model, "sql", dialect=dialect, **options), connection)
                except (sqlite3.Error, pd.errors.DatabaseError) as error:
                    raise Refusal(str(error.__cause__ or error)) from error

    yield run


@contextmanager
def duck(dialect="duckdb"):
    """It guesses the types that the test does not state."""
    types_of = {"float64": "DOUBLE", "float32": "FLOAT", "int64": "BIGINT", "time": "TIMESTAMP", "zoned": "TIMESTAMPTZ"}

    def run(model, cases, types=None, **options):
        stated = {name: types_of.get(kind, kind) for name, kind in (types or {}).items()}
        layout = {"header": True, "sep": ",", "quotechar": '"', "escapechar": '"', "strict_mode": False}
        with tempfile.TemporaryDirectory() as folder:
            connection.read_csv(_csv(cases, folder), dtype=stated or None, **layout).to_table("cases")
        try:
            return connection.sql(gw.export(model, "sql", dialect=dialect, **options)).df()
        except duckdb.Error as error:
            raise Refusal(str(error)) from error
        finally:
            connection.sql("DROP TABLE cases")

    with duckdb.connect(config={"threads": 1}) as connection:
        connection.sql("SET TimeZone = 'America/Los_Angeles'")
        yield run


@contextmanager
def postgresql(dialect="postgresql"):
    """A single-user server in a folder of its own, which opens no socket."""
    initdb = _program("initdb", folders=Path("/usr/lib/postgresql").glob("*/bin"))
    types_of = {"float64": "float8", "float32": "float4", "int64": "int8", "time": "timestamp", "zoned": "timestamptz"}
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        _output([initdb, "--no-sync", "-E", "UTF8", "--locale", "C", "data"], **options)
        server = [Path(initdb).resolve().with_name("postgres"), "--single", "-j", "-F", "-D", "data", "postgres"]

        def run(model, cases, types=None, before="", **settings):
            statements = [
                "SET TIME ZONE 'America/Los_Angeles'",
                f"CREATE TEMP TABLE cases ({_declared(cases, types_of, types)})",
                f"COPY cases FROM '{_csv(cases, folder)}' CSV HEADER",
                before,
                f"COPY ({gw.export(model, 'sql', dialect=dialect, **settings)}) TO '{folder}/out.csv' CSV HEADER",
            ]
            _output(server, ";\n\n".join(statements), **options)
            return _answers(Path(folder, "out.csv").read_bytes().decode())

        yield run


@contextmanager
def mysql_family(dialect):
    """A server in a folder of its own, which listens on a socket file there and on no port."""
    is_maria = dialect == "mariadb"
    server = _program("mariadbd" if is_maria else "mysqld", folders=["/usr/sbin"])
    if ("MariaDB" in _output([server, "--version"])) != is_maria:
        pytest.skip("install MySQL itself to run exports on it")
    client = _program("mariadb" if is_maria else "mysql")
    types_of = {
        "float64": "DOUBLE",
        "float32": "FLOAT",
        "int64": "BIGINT",
        "time": "DATETIME(6)",
        "zoned": "TIMESTAMP(6) NULL",
    }
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        start = [server, "--no-defaults", f"--datadir={folder}/data", f"--socket={socket}", "--skip-networking"]
        start += [f"--secure-file-priv={folder}", *(["--user=root"] if os.geteuid() == 0 else [])]
        Path(folder, "data").mkdir()
        if not is_maria:
            start.append("--mysqlx=OFF")
            _output([*start, "--initialize-insecure"])
        connect = [client, "--no-defaults", f"--socket={socket}", "--default-character-set=utf8mb4", "--batch"]

        def run(model, cases, types=None, **options):
            # The loader reads neither an offset nor True, and would make a blank 0.
            zoned = [name for name, kind in (types or {}).items() if kind == "zoned"]
            in_utc = {
                name: pd.to_datetime(cases[name], utc=True, format="ISO8601").dt.tz_localize(None) for name in zoned
            }
            given = cases.assign(**in_utc).map(lambda cell: int(cell) if isinstance(cell, bool) else cell)
            variables = [f"@v{place}" for place in range(cases.shape[1])]
            values = [f"NULLIF({variable}, '')" for variable in variables]
            settings = [
                f"{_quoted(name, '`')} = {value}{' + 0' if (types or {}).get(name) == 'BIT(1)' else ''}"
                for name, value in zip(cases, values, strict=True)
            ]
            script = f"""
                CREATE DATABASE IF NOT EXISTS test CHARACTER SET utf8mb4; USE test; SET time_zone = '+00:00';
                CREATE TEMPORARY TABLE cases ({_declared(cases, types_of, types, "`")});
                LOAD DATA INFILE '{_csv(given, folder)}' INTO TABLE cases CHARACTER SET utf8mb4
                  FIELDS TERMINATED BY ',' ENCLOSED BY '"' ESCAPED BY '' LINES TERMINATED BY '\\r\\n' IGNORE 1 LINES
                  ({", ".join(variables)}) SET {", ".join(settings)};
                SET time_zone = '{SESSION_ZONE}';
                {gw.export(model, "sql", dialect=dialect, **options)}"""
            return _batch_rows(subprocess.run(connect, input=script.encode(), capture_output=True), model)

        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*start, "--skip-grant-tables"], **quiet) as process:
            try:
                deadline = time.monotonic() + SECONDS_TO_START
                while subprocess.run([*connect, "-e", "SELECT 1"], **quiet).returncode:
                    assert process.poll() is None and time.monotonic() < deadline, f"{server} did not start"
                    time.sleep(0.2)
                yield run
            finally:
                process.kill()


def _batch_rows(done, model):
    """The client escapes cells, but writes the headings as they are, line breaks and all."""
    if done.returncode:
        raise Refusal(done.stderr.decode()[-1000:])
    text = done.stdout.decode()
    n_breaks = sum(name.count("\n") for name in frozen(model).probability_names)
    *heading, body = text.split("\n", n_breaks + 1)
    found = _answers(body, sep="\t", names="\n".join(heading).split("\t"), quoting=3, lineterminator="\n")
    return found.replace({r"(?<!\\)\\n": "\n", r"\\\\": r"\\"}, regex=True)


@contextmanager
def spark():
    """It guesses the types that the test does not state."""
    sql = pytest.importorskip("pyspark.sql")
    types_of = {
        "float64": "DOUBLE",
        "float32": "FLOAT",
        "int64": "BIGINT",
        "time": "TIMESTAMP_NTZ",
        "zoned": "TIMESTAMP",
    }
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": SESSION_ZONE,
        "spark.sql.timestampType": "TIMESTAMP_NTZ",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }

    def run(model, cases, types=None, **options):
        layout = {"header": True, "escape": '"', "multiLine": True, "lineSep": "\n"}
        schema = None
        if types:
            schema = _declared(
                cases, types_of | {"zoned": "TIMESTAMP_LTZ", "text": "STRING", "bool": "BOOLEAN"}, types, "`"
            )
        table = session.read.csv(str(_csv(cases, folder, "\n")), schema, inferSchema=True, **layout)
        table.createOrReplaceTempView("cases")
        query = gw.export(model, "sql", dialect="spark", **options)
        try:
            found = session.sql(query)
            return pd.DataFrame(found.collect(), columns=found.columns)
        except Exception as error:  # Some come as Spark's own errors, and some as Java's.
            raise Refusal(str(error)[:1000]) from error

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = sql.SparkSession.builder.master("local[1]").config(map=settings)
        with builder.config("spark.sql.warehouse.dir", folder).getOrCreate() as session:
            yield run


@contextmanager
def pmml4s():
    """An evaluator on the JVM that shares no code with Glasswood."""
    pypmml = pytest.importorskip("pypmml")
    _program("java")

    def run(model, cases, types=None):
        evaluator = pypmml.Model.fromString(gw.export(model, "pmml"))
        records = cases.astype(object).where(cases.notna(), None).to_dict("records")
        try:
            answers = evaluator.predict(json.dumps(records, default=str))
        except Exception as error:  # Java's.
            raise Refusal(str(error)[:1000]) from error
        found = pd.DataFrame(json.loads(answers), columns=evaluator.outputNames)
        if found["prediction"].isna().any():
            raise Refusal("The prediction is missing.")
        return found.fillna("")

    yield run
    pypmml.Model.close()


def recalculated(book):
    """The workbook as LibreOffice has it, once it has worked out every formula."""
    program = _program("soffice", "libreoffice")
    profile = Path(tempfile.gettempdir(), f"glasswood-libreoffice-{os.getuid()}").as_uri()
    with tempfile.TemporaryDirectory() as folder:
        book.save(Path(folder, "pasted.xlsx"))  # openpyxl stores no results.
        command = [program, f"-env:UserInstallation={profile}", "--headless", "--convert-to", "xlsx", "--outdir", "out"]
        _output([*command, "pasted.xlsx"], cwd=folder)
        return openpyxl.load_workbook(Path(folder, "out/pasted.xlsx"), data_only=True)


def pasted(model, cases, **options):
    """The exported workbook with these cases in it, and formulas for just one row more."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("glasswood.exports.workbook.USUAL_ROWS", len(cases) + 1)
        patch.setattr("glasswood.exports.workbook.MOST_FORMULAS", 10**7)
        book = openpyxl.load_workbook(io.BytesIO(gw.export(model, "xlsx", **options)))
    sheet = book["Cases"]
    sheet.delete_rows(1)
    rows = cases.astype(object).where(cases.notna(), None).to_numpy().tolist()
    for row, values in enumerate([list(cases), *rows], 1):
        for column, value in enumerate(values, 1):
            cell = sheet.cell(row, column, value)
            if isinstance(value, str):
                cell.data_type = "s"
    return book


def scores(book, n_rows):
    headings, *rows = recalculated(book)["Scores"].iter_rows(max_row=n_rows + 1, values_only=True)
    return pd.DataFrame(rows, columns=headings).iloc[:, :-1].fillna("")


@contextmanager
def libreoffice():
    def run(model, cases, types=None, **options):
        found = scores(pasted(model, cases, **options), len(cases))
        if found["prediction"].isin(["#VALUE!", "#N/A"]).any():
            raise Refusal(str(found["prediction"].tolist()))
        return found

    yield run


SYSTEMS = {
    "python": python,
    "node": node,
    "sqlite": sqlite,
    "duckdb": duck,
    "postgresql": postgresql,
    "mariadb": partial(mysql_family, "mariadb"),
    "sqlite-plain": partial(sqlite, None),
    "duckdb-plain": partial(duck, None),
    "postgresql-plain": partial(postgresql, None),
    "mysql": partial(mysql_family, "mysql"),
    "spark": spark,
    "pmml4s": pmml4s,
    "libreoffice": libreoffice,
}
SLOW = ("mysql", "spark", "pmml4s", "libreoffice")
SCRIPTS = ("python", "node")
PLAIN_SQL = tuple(name for name in SYSTEMS if name.endswith("-plain"))
"""These run the SQL of no dialect."""
DATABASES = tuple(name for name in SYSTEMS if name not in (*SCRIPTS, "pmml4s", "libreoffice"))


def on(*names, but=()):
    """Runs a test with `run` for each of these systems, or of all."""
    chosen = [name for name in names or SYSTEMS if name not in but]
    marked = [pytest.param(name, marks=[pytest.mark.slow_systems] if name in SLOW else []) for name in chosen]
    return pytest.mark.parametrize("run", marked, indirect=True)
