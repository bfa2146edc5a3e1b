{# Scripts for the DuckDB shell. An error aborts the transaction, so each is all or nothing. #}
{% import "duckdb/building.sql" as building with context %}
{% import "duckdb/catalog.sql" as catalog with context %}
{% import "model/rebuild.sql" as rebuild with context %}

{% macro install(parts) -%}
{% if model.attached %}
-- Creates a recommender that follows a table. It is incomplete until the backfill script has run.
{% for note in attach_notes %}
-- {{ note }}.
{% endfor %}
{% else %}
-- Creates an empty recommender.
{% endif %}
BEGIN;
{{ parts.projection }}{{ parts.tables }}{{ parts.indexes }}{{ parts.routines }}{{ parts.triggers }}{{ parts.register }}
COMMIT;
{%- endmacro %}

{% macro backfill() -%}
-- Reads the rows that the followed table already holds.
-- CHECKPOINT fails while a transaction that the triggers would miss is open: end it, and run this again.
CHECKPOINT;
BEGIN;
SELECT error('the recommender was attached with another cache: give the backfill the same one')
FROM {{ schema }}._model WHERE NOT contains(definition, {{ ('"cache": "' ~ model.cache ~ '"') | literal }});
{{ building.claim() }}
{{ rebuild.clear() }}
{{ rebuild.ratings() }}
{{ rebuild.summaries() }}
{% for axis in axes if model.may_cache(axis) %}
INSERT INTO {{ schema }}._{{ axis }}_pairs
{{ rebuild.sorted_pairs(axis, "(FROM %s._by_%s WHERE (SELECT %s_cached FROM %s._state))" % (schema, other[axis], axis, schema), schema ~ "._by_" ~ axis) }};
{% endfor %}
{{ building.rank() }}
COMMIT;
{%- endmacro %}

{% macro uninstall(going) -%}
{% set requests = schema ~ ".sync_requests" %}
-- Removes a recommender.
BEGIN;
SELECT error('nothing was removed, because ' || schema_name || '.' || name || ' depends on the recommender: drop that first')
FROM ({{ catalog.dependents(going) }});
{% for object in going if object.kind == "TRIGGER" and object.table != requests %}
{{ engine.drop(object) }}
{% endfor %}
DROP TABLE {{ requests }};  -- and with it the triggers that fold
{% for object in going | reverse if object.kind != "TRIGGER" %}
{{ engine.drop(object) }}
{% endfor %}
COMMIT;
{% if going | selectattr("kind", "eq", "USER TABLE") | list and model.schema | lower != "main" %}
DROP SCHEMA {{ schema }};
{% endif %}
{%- endmacro %}
