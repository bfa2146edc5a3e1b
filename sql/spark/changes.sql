{# A batch, as the log that triggers would have written, and what the fold makes of it. #}
{% import "model/source.sql" as source with context %}

{# The rows of `batch` that change something. As in a second load, a stored rating that is dated later stays. #}
{% macro changed(batch) -%}
SELECT b.user_id, b.item_id, b.rating, b.rated_at, r.rating AS old_rating
FROM ({{ batch }}) AS b
LEFT JOIN ratings AS r ON r.user_id = b.user_id AND r.item_id = b.item_id
WHERE (b.rating IS DISTINCT FROM r.rating OR (b.rating IS NOT NULL AND b.rated_at IS DISTINCT FROM r.rated_at))
  AND (r.rated_at > b.rated_at) IS NOT TRUE
{%- endmacro %}

{% macro tally() -%}
SELECT count_if(old_rating IS NULL) AS added, count_if(old_rating IS NOT NULL AND rating IS NOT NULL) AS changed,
       count_if(rating IS NULL) AS deleted
FROM changed
{%- endmacro %}

{% macro log() -%}
{% for rating, sign in [("old_rating", -1), ("rating", 1)] %}
SELECT user_id, item_id, {{ source.to_value(rating) }} AS value, {{ sign }} AS sign FROM changed WHERE {{ rating }} IS NOT NULL
{{ "UNION ALL" if not loop.last }}
{% endfor %}
{%- endmacro %}

{% macro ratings() -%}
SELECT user_id, item_id, rating, rated_at FROM ratings ANTI JOIN changed USING (user_id, item_id)
UNION ALL
SELECT user_id, item_id, rating, rated_at FROM changed WHERE rating IS NOT NULL
{%- endmacro %}

{% macro asking(axis) -%}
(SELECT {{ axis }}_id, count(*) AS n FROM changed GROUP BY {{ axis }}_id)
{%- endmacro %}

{# `table` with `delta` added, less the rows that it empties. #}
{% macro added(table, keys, sums, delta) -%}
{% set columns = (keys + sums) | join(", ") %}
SELECT {{ keys | join(", ") }}{% for sum in sums %}, sum(t.{{ sum }}) AS {{ sum }}{% endfor %}

FROM (SELECT {{ columns }} FROM {{ table }} UNION ALL SELECT {{ columns }} FROM ({{ delta }})) AS t
GROUP BY {{ keys | join(", ") }}
HAVING sum(t.n) > 0
{%- endmacro %}

{% macro sums(axis) -%}
{% import "model/totals.sql" as totals with context %}
{{ added("_" ~ axis ~ "_sums", [axis ~ "_id"], ["n", "total", "squares"], totals.sums(axis, "_batch", "r.sign")) }}
{%- endmacro %}

{% macro pairs(axis) -%}
{% import "model/pairs.sql" as shared with context %}
{{ added("_" ~ axis ~ "_pairs", ["a", "b"], shared.SUMS, shared.delta(axis, "_batch", "_by_" ~ other[axis])) }}
{%- endmacro %}
