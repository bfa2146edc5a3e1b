{#
  DuckDB refuses upserts on a table with triggers. DELETE and INSERT in one transaction work at any size,
  where a large UPDATE can fail. But only an UPDATE, `in_place`, keeps columns that the user has added.
#}
{% macro upsert(table, rows, keys, values, replaces, in_place=true) -%}
{% set same %}{% for key in keys %}t.{{ key }} = excluded.{{ key }}{{ " AND " if not loop.last }}{% endfor %}{% endset %}
{% if in_place %}
UPDATE {{ schema }}.{{ table }} AS t SET {% for value in values %}{{ value }} = excluded.{{ value }}{{ ", " if not loop.last }}{% endfor %}

FROM {{ rows }} AS excluded WHERE {{ same }} AND {{ replaces }};
{% else %}
DELETE FROM {{ schema }}.{{ table }} AS t USING {{ rows }} AS excluded WHERE {{ same }} AND {{ replaces }};
{% endif %}
INSERT INTO {{ schema }}.{{ table }} ({{ (keys + values) | join(", ") }})
SELECT {{ (keys + values) | join(", ") }} FROM {{ rows }} AS excluded
WHERE NOT EXISTS (SELECT 1 FROM {{ schema }}.{{ table }} AS t WHERE {{ same }})
ORDER BY {{ keys | join(", ") }};
{%- endmacro %}

{% macro unrate(user, item) -%}
DELETE FROM {{ schema }}.ratings WHERE user_id = {{ user }} AND item_id = {{ item }};
{%- endmacro %}

{% macro rate(user, item, rating, rated_at) -%}
{% set key = "user_id = %s AND item_id = %s" % (user, item) %}
UPDATE {{ schema }}.ratings SET rating = {{ rating }}, rated_at = {{ rated_at }} WHERE {{ key }};
INSERT INTO {{ schema }}.ratings (user_id, item_id, rating, rated_at)
SELECT {{ user }}, {{ item }}, {{ rating }}, {{ rated_at }} WHERE NOT EXISTS (SELECT 1 FROM {{ schema }}.ratings WHERE {{ key }});
{%- endmacro %}

{# A writer beside a dropped table fails when it commits. #}
{% macro hold_off_writers() %}SELECT 1;{% endmacro %}
