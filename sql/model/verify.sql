{# Each check counts the rows that stand on one side only of "what is stored" and "what is recomputed". #}
{% import "model/netting.sql" as netting with context %}
{% import "model/pagerank.sql" as pagerank with context %}
{% import "model/pairs.sql" as pairs with context %}
{% import "model/rebuild.sql" as rebuild with context %}
{% import "model/totals.sql" as totals with context %}

{% macro differences(columns, stored, recomputed) -%}
SELECT count(*) FROM (
    SELECT 1
    FROM (
        SELECT {{ columns }}, 1 AS side FROM ({{ stored }}) AS stored
        UNION ALL
        SELECT {{ columns }}, -1 FROM ({{ recomputed }}) AS recomputed
    ) AS both_sides
    GROUP BY {{ columns }}
    HAVING sum(side) <> 0
) AS different
{%- endmacro %}

{# Folded ratings and log against the followed table, by count and sum per key. #}
{% macro ratings() -%}
SELECT count(*) FROM (
    SELECT 1
    FROM (
        SELECT user_id, item_id, copies, total FROM {{ schema }}._by_user
        UNION ALL
        SELECT user_id, item_id, sign, sign * value FROM {{ schema }}._log
        UNION ALL
        SELECT user_id, item_id, -1, -value FROM {{ schema }}._source WHERE value IS NOT NULL
    ) AS both_sides
    GROUP BY user_id, item_id
    HAVING sum(copies) <> 0 OR sum(total) <> 0
) AS different
{%- endmacro %}

{% macro folded(axis) -%}
{% import "model/source.sql" as source with context %}
{{ differences("user_id, item_id, value", "SELECT * FROM " ~ schema ~ "._by_" ~ axis,
    "SELECT DISTINCT user_id, item_id, " ~ source.mean_value("total", "nullif(copies, 0)") ~ " AS value FROM " ~ schema ~ "._by_user") }}
{%- endmacro %}

{% macro sums(axis) -%}
{{ differences(axis ~ "_id, n, total, squares", "SELECT * FROM " ~ schema ~ "._" ~ axis ~ "_sums", totals.sums(axis, schema ~ "._by_user")) }}
{%- endmacro %}

{% macro state() -%}
{{ differences("n, total, user_count, user_overlaps, item_count, item_overlaps", "SELECT * FROM " ~ schema ~ "._state", rebuild.recounted_state()) }}
{%- endmacro %}

{% macro cache(axis, stored, folded, in_order) -%}
{{ differences("a, b, " ~ pairs.SUMS | join(", "), "SELECT * FROM " ~ stored, pairs.mirrored(pairs.built_half(axis, folded, in_order))) }}
{%- endmacro %}

{# PageRank may lag, and `status` says when it does. When it claims to be current, it must be. #}
{% macro pageranks() -%}
SELECT count(*) FROM (
    SELECT 1
    FROM (
        SELECT user_id, boost FROM {{ schema }}._pageranks
        UNION ALL
        SELECT user_id, -boost FROM ({{ pagerank.boosts() }}) AS recomputed
    ) AS both_sides
    GROUP BY user_id
    HAVING abs(sum(boost)) > 1e-9 + 100 * (SELECT pagerank_tolerance FROM {{ schema }}.settings)
) AS different
WHERE NOT {{ pagerank.is_behind() }}
{%- endmacro %}

{# The ratings as the followed table has them, at the model's precision, for the reference. #}
{% macro present_ratings() -%}
SELECT f.user_id, f.item_id, {{ engine.real("f.value") }} / {{ model.unit }} AS rating
FROM (
    {{ netting.folded(schema ~ "._source") | indent(4) }}
) AS f
{%- endmacro %}
