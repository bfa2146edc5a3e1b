{% import engine.name ~ "/catalog.sql" as catalog with context %}
{% if not model.attached %}
{{ catalog.create_schema() }}
{% endif %}
{% include "model/tables.sql" %}
{% include engine.name ~ "/tables.sql" %}
{% import engine.name ~ "/following.sql" as following with context %}
{{ following.tables() }}
