{% import "model/source.sql" as source with context %}

{# All rows of the log or its `view`. Through an index, that stays quick when a backlog has left the table large and empty. #}
{% macro all_of(view="_log", axis="user") -%}
{{ schema }}.{{ view }}{{ " WHERE " ~ axis ~ "_id IS NOT NULL" if engine.has_indexes }}
{%- endmacro %}

{# Log rows netted per key: the folded value with sign -1, and the present one with sign +1. #}
{% macro netted(log) -%}
SELECT k.user_id, k.item_id,
       CASE WHEN side.sign = 1 THEN {{ source.mean_value("k.total", "k.copies") }} ELSE k.folded END AS value,
       side.sign, k.copies, k.total
FROM (
    SELECT l.user_id, l.item_id, f.value AS folded,
           CAST(l.copies + coalesce(f.copies, 0) AS integer) AS copies,
           CAST(l.total + coalesce(f.total, 0) AS bigint) AS total
    FROM (
        SELECT g.user_id, g.item_id, sum(g.sign) AS copies, sum(g.sign * g.value) AS total
        FROM {{ log }} AS g
        GROUP BY g.user_id, g.item_id
    ) AS l
    {{ engine.lookup(schema ~ "._by_user", "f", "f.user_id = l.user_id AND f.item_id = l.item_id", optional=true) }}
) AS k
CROSS JOIN (VALUES (-1), (1)) AS side (sign)
WHERE CASE WHEN side.sign = 1 THEN k.copies > 0 ELSE k.folded IS NOT NULL END
{%- endmacro %}

{# The logged keys that are `whole`, or are not: whose log and folded row add up to what a table can hold. #}
{% macro logged_keys(whole, more="") -%}
{% set copies, total = "l.copies + coalesce(f.copies, 0)", "l.total + coalesce(f.total, 0)" %}
SELECT l.*
FROM (
    SELECT user_id, item_id, sum(sign) AS copies, sum(sign * value) AS total{{ more }}
    FROM {{ all_of() }}
    GROUP BY user_id, item_id
    ORDER BY user_id, item_id
) AS l
{{ engine.lookup(schema ~ "._by_user", "f", "f.user_id = l.user_id AND f.item_id = l.item_id", optional=true) }}
WHERE {{ "NOT " if not whole }}({{ copies }} {{ "> 0" if model.attached else "= 1" }} OR ({{ copies }} = 0 AND {{ total }} = 0))
{%- endmacro %}

{# The rows of `_by_user`, from (user_id, item_id, value) rows in which a key may repeat. #}
{% macro folded(rows) -%}
{% if model.attached -%}
SELECT r.user_id, r.item_id, {{ source.mean_value("sum(r.value)", "count(*)") }} AS value,
       CAST(count(*) AS integer) AS copies, CAST(sum(r.value) AS bigint) AS total
FROM {{ rows }} AS r
WHERE r.value IS NOT NULL
GROUP BY r.user_id, r.item_id
{%- else -%}
SELECT r.user_id, r.item_id, r.value, 1 AS copies, CAST(r.value AS bigint) AS total
FROM {{ rows }} AS r
WHERE r.value IS NOT NULL
{%- endif %}
{%- endmacro %}
