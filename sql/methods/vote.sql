{#
  The default list: people whose ratings agree with the user's vote for what they liked. x is a rating's
  level on the scale, n(j) an item's raters, and m the number of the user's items.

      weight(j)     = (x(u, j) + 0.1) / sqrt(n(j) + 50)          liked and rare items say most
      overlap(v)    = sum over shared items of weight(j) * (1 - 2 * (x(u, j) - x(v, j))^2)
      closeness(v)  = overlap(v) / sum weight * ((m + pad) / (n(v) + pad))^0.75,  pad = 5 + 100 / m
      score(i)      = sum over voters of closeness(v)^3 * (min(x(v, i) / usual(v), 1.25) - 0.4)
      usual(v)      = the mean x of the ratings of the user's items, pooled with those that v gave

  The work is bounded, whatever the size of the data. Candidates come from the user's most telling items,
  until `budget` ratings have been read. The best of them for their size then vote, until as many more have.
  Terms are whole numbers, so that sums, and with them each cut-off, do not depend on the order of rows.
#}
{% import "methods/common.sql" as common with context %}
{% import "methods/popular.sql" as popular with context %}
{# What finding a user or an item costs, counted in ratings read. #}
{% set PROBE = 16 %}
{% set SHORTLIST = 1000 %}
{% macro shortlist_for(size) %}200 + 40 * {{ size }}{% endmacro %}
{% set RUNNING = "ROWS UNBOUNDED PRECEDING" %}

{% macro shared(own, theirs) -%}
{% set gap = "(" ~ own ~ ".level - " ~ common.level(theirs ~ ".value") ~ ")" %}
{{ theirs }}.sign * {% if model.has_ratings %}floor({{ own }}.weight * (1 - 2 * {{ gap }} * {{ gap }}) + 0.5e0){% else %}{{ own }}.weight{% endif %}
{%- endmacro %}

{# One voter's vote on one of their ratings, times 1e10. #}
{% macro ballot(voter, rating) -%}
{{ rating }}.sign * floor({{ voter }}.strength * (least({{ popular.relative(common.level(rating ~ ".value"), voter ~ ".usual") }}, 1.25e0) - 0.4e0) + 0.5e0)
{%- endmacro %}

{# Joins the signed ratings of `voter`. Only DuckDB keeps them at less cost than to find them again. #}
{% macro their_ratings(scope, voter, alias) -%}
{% if engine.name != "duckdb" -%}
{{ engine.lookup(schema ~ "._user_rows", alias, alias ~ ".user_id = " ~ voter ~ ".user_id") }}
{%- else -%}
JOIN their_ratings AS {{ alias }} ON {{ alias }}.user_id = {{ voter }}.user_id{{ common.same_subject(scope, alias, voter) }}
{%- endif %}
{%- endmacro %}

{# `telling`, the user's items with their weights, and `voters`. #}
{% macro voters(scope) -%}
{% set o_, c_, r_, v_ = common.subject(scope, "o"), common.subject(scope, "c"), common.subject(scope, "r"), common.subject(scope, "v") %}
{% set by_rarity = common.per_subject(scope, "w") ~ "ORDER BY w.raters / (w.level + 0.1e0) ASC, w.item_id ASC" %}
{# A limit saves PostgreSQL its lookups. Spark cuts before its shuffle only by a constant, so there a filter follows. #}
{% set stops_early = engine.skips_unneeded_steps %}
{% set limit = "least(%d, %s)" % (SHORTLIST, shortlist_for("(SELECT count(*) FROM telling)")) if stops_early else SHORTLIST %}
{% set everything = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING" %}
telling AS {{ engine.computed_once }}(
    SELECT w.*, c.vote_budget + c.vote_budget_per_rating * least(w.size, 500) AS budget
    FROM (
        SELECT w.*, sum(w.cost) OVER ({{ by_rarity }} {{ RUNNING }}) - w.cost AS spent,
               count(*) OVER ({{ by_rarity }} {{ everything }}) AS size,
               sum(w.weight) OVER ({{ by_rarity }} {{ everything }}) AS whole_weight,
               sum(w.total) OVER ({{ by_rarity }} {{ everything }}) AS whole_total,
               sum(w.raters) OVER ({{ by_rarity }} {{ everything }}) AS whole_count
        FROM (
            SELECT {{ o_ }}o.user_id, o.item_id, o.value, {{ common.level("o.value") }} AS level, i.n AS raters, i.total,
                   floor(1e9 * ({{ common.level("o.value") }} + 0.1e0) / sqrt(i.n + 50) + 0.5e0) AS weight,
                   CASE WHEN i.n > 1 OR o.user_id IS NULL THEN i.n + {{ PROBE }} ELSE 0 END AS cost
            FROM own AS o
            {{ common.totals("item", "i", "o.item_id") }}
        ) AS w
    ) AS w
    {{ common.settings("c") }}
),
-- Someone who has rated nothing but what they share has nothing to offer.
candidates AS (
    {% set shortlist %}
    {% call engine.top("t.overlap DESC, t.user_id ASC", limit, scope.many, numbered=not stops_early) %}
SELECT c.*, v.n AS their_size, v.total AS their_total
FROM (
    SELECT {{ o_ }}r.user_id, sum({{ shared("o", "r") }}) AS overlap,
           sum(r.sign) AS hits, max(o.budget) AS budget{{ ", max(o.size) AS size" if not stops_early }}
    FROM (SELECT * FROM telling AS o WHERE o.cost > 0 AND o.spent < o.budget) AS o
    {{ engine.lookup(schema ~ "._item_rows", "r", "r.item_id = o.item_id") }}
    WHERE r.user_id IS DISTINCT FROM o.user_id
    GROUP BY {{ o_ }}r.user_id
    {# In this order, the lookups stop as soon as the shortlist is full. #}
    {{ "ORDER BY overlap DESC, r.user_id" if stops_early }}
) AS c
{{ common.totals("user", "v", "c.user_id") }}
WHERE c.overlap > 0 AND v.n > c.hits
    {% endcall %}
    {% endset %}
    {{ shortlist | indent(4) }}
),
chosen AS (
    SELECT {{ c_ }}c.user_id, c.their_size, c.their_total
    FROM (
        SELECT c.*, sum(c.their_size + {{ PROBE }}) OVER (
                   {{ common.per_subject(scope, "c") }}ORDER BY c.overlap / (c.their_size + 5) DESC, c.user_id ASC {{ RUNNING }}
               ) - (c.their_size + {{ PROBE }}) AS spent
        FROM candidates AS c
        {{ "WHERE c.place <= " ~ shortlist_for("c.size") if not stops_early }}
    ) AS c
    WHERE c.spent < c.budget
),
their_ratings AS (
    SELECT {{ c_ }}c.user_id, c.their_size, c.their_total, r.item_id, r.value, r.sign
    FROM chosen AS c
    {{ engine.lookup(schema ~ "._user_rows", "r", "r.user_id = c.user_id") }}
),
voters AS {{ engine.computed_once }}(
    SELECT {{ v_ }}v.user_id, v.overlap, {{ common.level("v.usual") }} AS usual, 1e10 * v.closeness * v.closeness * v.closeness AS strength
    FROM (
        SELECT v.*, v.overlap / v.whole_weight * v.root * sqrt(v.root) AS closeness
        FROM (
            SELECT v.*, sqrt((v.size + (5 + 100 / v.size)) / (v.their_size + (5 + 100 / v.size))) AS root
            FROM (
                SELECT {{ r_ }}r.user_id, sum({{ shared("o", "r") }}) AS overlap,
                       max(r.their_size) AS their_size, {{ engine.real("max(o.size)") }} AS size, max(o.whole_weight) AS whole_weight,
                       max((o.whole_total + r.their_total) / (o.whole_count + r.their_size)) AS usual
                FROM their_ratings AS r
                JOIN telling AS o ON o.item_id = r.item_id{{ common.same_subject(scope, "o", "r") }}
                GROUP BY {{ r_ }}r.user_id
            ) AS v
            WHERE v.overlap > 0
        ) AS v
    ) AS v
)
{%- endmacro %}

{% macro vote(scope) -%}
{{ voters(scope) }},
scores AS (
    SELECT {{ common.subject(scope, "v") }}r.item_id, sum({{ ballot("v", "r") }}) / 1e10 AS score
    FROM voters AS v
    {{ their_ratings(scope, "v", "r") }}
    GROUP BY {{ common.subject(scope, "v") }}r.item_id
)
{%- endmacro %}
