{# DuckDB refuses to alter a table that has triggers, so the names in these views stay good. #}
{% import "duckdb/catalog.sql" as catalog with context %}
{% import "duckdb/following.sql" as following with context %}
{% import "model/attachable.sql" as attachable with context %}
SELECT error(message) FROM (
{{ attachable.refusal() }}
);
{% if model.attached.where %}
SELECT error('where must be a condition, but its type is ' || column_type)
FROM (DESCRIBE SELECT ({{ model.attached.where }}) FROM {{ model.attached.sql_name }})
WHERE column_type <> 'BOOLEAN';
{% endif %}

{{ catalog.create_schema() }}

{{ following.views() }}
