{% include engine.name ~ "/access.sql" %}

DELETE FROM {{ schema }}._model;
INSERT INTO {{ schema }}._model VALUES (
    {{ format_version }},
    {{ model.to_json() | literal }},
    {{ objects.to_json() | literal }}
);
