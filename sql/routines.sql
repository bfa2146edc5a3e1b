{# Everything that can be replaced without touching data, short of the triggers on followed tables. #}
{% import engine.name ~ "/access.sql" as access with context %}

{% for table in objects if table.kind == "USER TABLE" %}
COMMENT ON TABLE {{ table.sql_name }} IS {{ model.data_comment() | literal }};
{% endfor %}
{% include "model/views.sql" %}
{% include "model/status.sql" %}

{% include engine.name ~ "/upkeep.sql" %}

{% include "api/views.sql" %}
{% include "api/calls.sql" %}
{{ access.reader_functions() }}
