CREATE SCHEMA IF NOT EXISTS {{ schema }};
{% include "model/tables.sql" %}
{% include engine.name ~ "/tables.sql" %}
