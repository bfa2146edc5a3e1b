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
