{% macro upsert(table, rows, keys, values, replaces, in_place=true) -%}
INSERT INTO {{ schema }}.{{ table }} AS t ({{ (keys + values) | join(", ") }})
SELECT * FROM {{ rows }} AS s ORDER BY {{ range(1, keys | length + 1) | join(", ") }}
ON CONFLICT ({{ keys | join(", ") }}) DO UPDATE
SET {% for value in values %}{{ value }} = excluded.{{ value }}{{ ", " if not loop.last }}{% endfor %}

WHERE {{ replaces }}
{%- endmacro %}

{% macro unrate(user, item) -%}
WITH deleted AS (DELETE FROM {{ schema }}.ratings WHERE user_id = {{ user }} AND item_id = {{ item }} RETURNING 1)
SELECT count(*) FROM deleted
{%- endmacro %}

{% macro rate(user, item, rating, rated_at) -%}
{{ upsert("ratings", "(VALUES (%s, %s, %s, %s))" % (user, item, rating, rated_at), ["user_id", "item_id"], ["rating", "rated_at"], "true") }}
{%- endmacro %}

{% macro hold_off_writers() -%}
LOCK TABLE {{ schema }}.ratings, {{ schema }}.items{{ "" if model.attached_trust else ", " ~ schema ~ ".trust" }};
{%- endmacro %}
