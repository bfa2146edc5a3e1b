{% import engine.name ~ "/access.sql" as access with context %}

{{ access.close_new_objects() }}

DELETE FROM {{ schema }}._model;
INSERT INTO {{ schema }}._model VALUES (
    {{ format_version }},
    {{ model.to_json() | literal }},
    {{ objects.to_json() | literal }}
);
