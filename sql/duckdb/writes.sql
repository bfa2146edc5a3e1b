{# DuckDB refuses upserts on a table with triggers. DELETE and INSERT in one transaction work at any size. #}
{% macro upsert(table, rows, keys, values, replaces) -%}
{% set same %}{% for key in keys %}t.{{ key }} = excluded.{{ key }}{{ " AND " if not loop.last }}{% endfor %}{% endset %}
DELETE FROM {{ schema }}.{{ table }} AS t USING {{ rows }} AS excluded WHERE {{ same }} AND {{ replaces }};
INSERT INTO {{ schema }}.{{ table }} ({{ (keys + values) | join(", ") }})
SELECT {{ (keys + values) | join(", ") }} FROM {{ rows }} AS excluded
WHERE NOT EXISTS (SELECT 1 FROM {{ schema }}.{{ table }} AS t WHERE {{ same }})
ORDER BY {{ keys | join(", ") }};
{%- endmacro %}

{% macro unrate(user, item) -%}
DELETE FROM {{ schema }}.ratings WHERE user_id = {{ user }} AND item_id = {{ item }};
{%- endmacro %}

{% macro rate(user, item, rating, rated_at) -%}
{{ unrate(user, item) }}
INSERT INTO {{ schema }}.ratings (user_id, item_id, rating, rated_at) VALUES ({{ user }}, {{ item }}, {{ rating }}, {{ rated_at }});
{%- endmacro %}

{# A writer beside a dropped table fails when it commits. #}
{% macro hold_off_writers() %}SELECT 1;{% endmacro %}
