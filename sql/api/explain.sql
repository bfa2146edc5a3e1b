{#
  The evidence behind `recommend`'s score for one item. The row of kind 'users' sums up the voters who rated
  it. Each vote is then split over the user's own items, by their part in that voter's overlap: rows of kind
  'item', with their `share` of the score. An item that the vote does not back gets one row of kind 'popular'.
#}
{% import "api/subjects.sql" as subjects with context %}
{% import "methods/common.sql" as common with context %}
{% import "methods/vote.sql" as vote with context %}
{% set LIKED_LEVEL = 0.6 %}

{% macro shown(rating) -%}
CAST(round(CAST({{ rating }} AS decimal(18, 6)), {{ 1 if model.scale.high - model.scale.low > 2 else 2 }}) AS text)
{%- endmacro %}

{% macro people(count, which) -%}
CAST({{ count }} AS bigint) || CASE WHEN {{ count }} = 1 THEN ' person' ELSE ' people' END || '{{ which }}
{{- " rated it ' || " ~ shown("t.rating") if model.has_ratings else " chose it'" }}
{%- endmacro %}

{% macro explain() -%}
{% set item = engine.as_id(engine.argument("for_item"), model.item_type) %}
{% set scope = {"many": false, "targeted": false} %}
{% set title = "coalesce(i.title, CAST(t.item_id AS text))" %}
WITH {{ subjects.one_user() }},
{{ vote.voters(scope) }},
ballots AS {{ engine.computed_once }}(
    SELECT v.user_id, max(v.overlap) AS overlap, sum(r.sign * r.value) AS value, sum({{ vote.ballot("v", "r") }}) AS ballot
    FROM voters AS v
    {{ vote.their_ratings(scope, "v", "r") }}
    WHERE r.item_id = {{ item }}
    GROUP BY v.user_id
    HAVING sum(r.sign) > 0
),
verdict AS {{ engine.computed_once }}(
    SELECT count(*) AS support, avg({{ engine.real("b.value") }}) AS value, coalesce(sum(b.ballot), 0) AS score FROM ballots AS b
),
evidence AS (
    SELECT 'users' AS kind, {{ engine.as_id("NULL", model.item_type) }} AS item_id, d.value, d.support, {{ engine.real("1") }} AS share
    FROM verdict AS d
    WHERE d.score > 0
    UNION ALL
    SELECT 'item', o.item_id, max(o.value), sum(r.sign),
           {{ common.rounded("sum(b.ballot * " ~ vote.shared("o", "r") ~ " / b.overlap) / max(d.score)") }}
    FROM ballots AS b
    {{ vote.their_ratings(scope, "b", "r") }}
    JOIN telling AS o ON o.item_id = r.item_id
    JOIN verdict AS d ON d.score > 0
    WHERE o.item_id <> {{ item }}
    GROUP BY o.item_id
    UNION ALL
    SELECT 'popular', NULL, i.total / i.n, i.n, 1
    FROM verdict AS d
    JOIN {{ schema }}._item_totals AS i ON i.item_id = {{ item }}
    WHERE d.score <= 0
)
SELECT t.place AS rank, t.kind, t.item_id, t.rating, t.support, t.share,
       CASE
           WHEN t.kind = 'users' THEN {{ people("t.support", " like you") }}
           WHEN t.kind = 'popular' THEN {{ people("t.support", "") }}
{% if model.has_ratings %}
           WHEN t.rating >= {{ model.scale.point(LIKED_LEVEL) | literal }} THEN 'because you liked ' || {{ title }}
           ELSE 'because you rated ' || {{ title }} || ' ' || {{ shown("t.rating") }}
{% else %}
           ELSE 'because you chose ' || {{ title }}
{% endif %}
       END AS reason
FROM (
    {% set first %}
    {% call engine.top("t.kind = 'item' ASC, t.share DESC, t.item_id ASC", engine.derived("coalesce(_n, 1000000000000)"), false) %}
SELECT e.kind, e.item_id, {{ "e.value / " ~ model.unit if model.has_ratings else engine.real("NULL") }} AS rating, e.support, e.share
FROM evidence AS e
WHERE e.share > 0
    {% endcall %}
    {% endset %}
    {{ first | indent(4) }}
) AS t
{{ engine.lookup(schema ~ ".items", "i", "i.item_id = t.item_id", optional=true) }}
ORDER BY t.place ASC
{%- endmacro %}
