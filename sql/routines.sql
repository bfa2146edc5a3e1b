{# Everything that can be replaced without touching data, short of the triggers on followed tables. #}
{% import engine.name ~ "/access.sql" as access with context %}
{% set ordering = ["enable_view_dependencies", "enable_macro_dependencies"] if engine.name == "duckdb" else [] %}

{% if model.attached %}
{# Again on DuckDB, where a redefinition drops every view. #}
{% import engine.name ~ "/following.sql" as following with context %}
{{ following.views() }}
{% endif %}
{# Without recorded dependencies, EXPORT DATABASE writes these in an order that IMPORT cannot read. #}
{% for setting in ordering %}
SET SESSION {{ setting }} = true;
{% endfor %}
{% for table in objects if table.kind == "USER TABLE" %}
COMMENT ON TABLE {{ table.sql_name }} IS {{ model.data_comment() | literal }};
{% endfor %}
{% include "model/views.sql" %}
{% include "model/status.sql" %}

{% include engine.name ~ "/upkeep.sql" %}

{% if engine.name == "duckdb" %}
-- Names in a macro are looked up in the caller's database. This tells whether that holds another recommender.
CREATE OR REPLACE MACRO {{ made("MACRO", "_installation") }}() AS {{ installation | literal }};
{% endif %}
{% include "api/views.sql" %}
{% include "api/calls.sql" %}
{{ access.reader_functions() }}
{% for setting in ordering %}
RESET SESSION {{ setting }};
{% endfor %}
