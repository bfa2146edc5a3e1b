{# Why the tables cannot be followed as asked: no row, or one with a message. #}
{% import engine.name ~ "/catalog.sql" as catalog with context %}

{# `types` has the id type of each column, and none for the rating. #}
{% macro faults(followed, types, first) -%}
SELECT {{ first }} AS place, t.message FROM (
    {{ catalog.table_fault(followed) | indent(4) }}
) AS t
{% for column in followed.columns %}
{% set type = types[loop.index0] %}
{% set about = ("column " ~ column ~ " of " ~ followed ~ " is ") | literal %}
UNION ALL
SELECT {{ first + loop.index }}, CASE
    WHEN c.name IS NULL THEN {{ ("table " ~ followed ~ " has no column " ~ column) | literal }}
{% if type %}
    WHEN c.id_type IS NULL THEN {{ about }} || c.type || ', and an id must be a whole number, text or a uuid'
{% if type != "text" %}
    WHEN c.id_type NOT IN ({{ "'uuid'" if type == "uuid" else "'integer', 'bigint'" }})
    THEN {{ about }} || c.type || ', but the id type is set to {{ type }}: set it to ' || c.id_type
{% endif %}
{% else %}
    WHEN NOT c.is_number THEN {{ about }} || c.type || ', and a rating must be a number'
{% endif %}
END
FROM (SELECT 1) AS one
LEFT JOIN ({{ catalog.columns(followed) }}) AS c ON c.name = {{ column | literal }}
{% endfor %}
{%- endmacro %}

{% macro refusal() -%}
SELECT f.message FROM (
{{ faults(model.attached, [model.user_type, model.item_type, none], 0) }}
{% if model.attached_trust %}
UNION ALL
{{ faults(model.attached_trust, [model.user_type, model.user_type], 10) }}
{% endif %}
) AS f
WHERE f.message IS NOT NULL
ORDER BY f.place
LIMIT 1
{%- endmacro %}
