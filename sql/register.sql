{% import engine.name ~ "/access.sql" as access with context %}

{{ access.close_new_objects() }}
{% if model.attached and engine.name == "postgres" %}
{{ access.open_to_partition_owners() }}
{% endif %}

UPDATE {{ schema }}._model
SET format_version = {{ format_version }},
    definition = {{ model.to_json() | literal }},
    objects = {{ objects.to_json() | literal }};
