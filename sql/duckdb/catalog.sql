{# A row if the schema must stay: it holds something, or it is DuckDB's own. #}
{% macro schema_in_use() -%}
SELECT 1
FROM (
{% for catalog in ["tables", "views", "functions", "sequences", "types"] %}
    SELECT database_name, schema_name FROM duckdb_{{ catalog }}(){{ " UNION ALL" if not loop.last }}
{% endfor %}
)
WHERE database_name = current_database() AND lower(schema_name) = lower({{ model.schema | literal }})
LIMIT 1
{%- endmacro %}

{# Without a schema, the first along the search path. #}
{% macro named(followed) -%}
database_name = current_database() AND lower(table_name) = lower({{ followed.table | literal }})
AND lower(schema_name) {{ "= lower(" ~ followed.schema | literal ~ ")" if followed.schema else "IN (lower(current_schema()), 'main')" }}
{%- endmacro %}

{% macro find(followed) -%}
SELECT schema_name, table_name, has_primary_key, table_oid IN (
    SELECT table_oid FROM duckdb_constraints()
    WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE') AND list_has_all(
        [{% for column in followed.columns[:2] %}lower({{ column | literal }}), {% endfor %}],
        [lower(name) FOR name IN constraint_column_names]
    )
)
FROM duckdb_tables()
WHERE {{ named(followed) }}
ORDER BY schema_name = 'main'
{%- endmacro %}

{% macro columns(followed) -%}
SELECT column_name AS name, data_type AS type,
       CASE WHEN data_type IN ('TINYINT', 'SMALLINT', 'INTEGER', 'UTINYINT', 'USMALLINT') THEN 'integer'
            WHEN data_type IN ('BIGINT', 'UINTEGER') THEN 'bigint'
            WHEN data_type = 'UUID' THEN 'uuid'
            WHEN regexp_full_match(data_type, 'VARCHAR( COLLATE .*)?|UBIGINT|U?HUGEINT|ENUM\(.*\)|DECIMAL\(\d+, ?0\)') THEN 'text'
       END AS id_type,
       regexp_full_match(data_type, 'U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)') AS is_number
FROM duckdb_columns()
WHERE {{ named(followed) }}
{%- endmacro %}

{% macro table_fault(followed) -%}
{% set name = followed | string | literal %}
{% set unfit = "where must be an immutable condition on the table's own columns: " %}
SELECT CASE
    WHEN EXISTS (FROM (FROM duckdb_views() SELECT *, view_name AS table_name) WHERE {{ named(followed) }})
    THEN {{ name }} || ' is a view, which no trigger can follow: attach an ordinary table'
    WHEN NOT EXISTS (FROM duckdb_tables() WHERE {{ named(followed) }}) THEN 'there is no table ' || {{ name }}
    WHEN (SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = current_database()) SIMILAR TO 'v[01]\..*'
    THEN 'this file is in the format of DuckDB 1, which has no triggers: open it once with'
         || ' ATTACH ... (STORAGE_VERSION ''v2.0.0''), after which DuckDB 1 cannot read it'
{% for column, compared in (columns_read(followed.where) if followed.where else {}).items() %}
{% set found = "FROM duckdb_columns() WHERE " ~ named(followed) ~ " AND lower(column_name) = lower(" ~ column | literal ~ ")" %}
    WHEN NOT EXISTS ({{ found }})
    THEN {{ (unfit ~ followed ~ " has no column " ~ column) | literal }}
{% if compared %}
    WHEN EXISTS ({{ found }} AND data_type LIKE '%WITH TIME ZONE')
    THEN {{ (unfit ~ "what " ~ column ~ " is compared with depends on each writer's time zone") | literal }}
{% endif %}
{% endfor %}
END AS message
{%- endmacro %}

{% macro comments() -%}
SELECT table_name, comment FROM duckdb_tables()
WHERE database_name = current_database() AND lower(schema_name) = lower({{ model.schema | literal }})
{%- endmacro %}

{% macro create_schema() %}CREATE SCHEMA IF NOT EXISTS {{ schema }};{% endmacro %}

{% macro census(query) -%}
CREATE OR REPLACE MACRO {{ made("MACRO TABLE", "_census") }}() AS TABLE
{{ query }};
{%- endmacro %}

{# The user's views and macros that name one of `going`. DuckDB itself keeps no record of this. #}
{% macro dependents(going) -%}
{% set names = going | rejectattr("kind", "eq", "TRIGGER") | map(attribute="name") | join("|") %}
SELECT kind, schema_name, name
FROM (
    SELECT 'VIEW' AS kind, database_name, schema_name, view_name AS name, sql FROM duckdb_views() WHERE NOT internal
    UNION ALL
    SELECT if(function_type = 'macro', 'MACRO', 'MACRO TABLE'), database_name, schema_name, function_name, macro_definition
    FROM duckdb_functions() WHERE NOT internal
), (SELECT {{ model.schema | lower | literal }} AS ours)
WHERE database_name = current_database()
  AND NOT (lower(schema_name) = ours AND regexp_full_match(name, '{{ names }}'))
  AND regexp_matches(
      lower(replace(sql, '"', '')),
      if(lower(schema_name) = ours, '(from|join) \(?(', '(^|\W)(') || '(' || regexp_escape(replace(ours, '"', '')) || '\.)'
          || if(lower(schema_name) = ours, '?', '') || ')({{ names }})\b'
  )
ORDER BY ALL
{%- endmacro %}
