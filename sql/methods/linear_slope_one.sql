{#
  Weighted Slope One without grouping by pair. Its sums are linear in the co-ratings, so they can be taken
  per co-rater v first: over the n items that both rated, the user leads v by `lead` in all, and

      prediction(u, i) = sum over raters v of i of (n * r(v, i) + lead) / sum n

  That makes a rated item evidence for itself, which the last term of each query takes back.
#}
{% import "methods/common.sql" as common with context %}
{% import "model/pairs.sql" as pairs with context %}

{% macro own_raters() -%}
own AS o
{{ engine.lookup(schema ~ "._item_rows", "r", "r.item_id = o.item_id") }}
{%- endmacro %}

{# The caller gives rows (subject, item_id, n, total), and may read `co_raters`. #}
{% macro scores(scope, split_pending=false) -%}
{% set o_, t_ = common.subject(scope, "o"), common.subject(scope, "t") %}
{% set pending = ", r.pending" if split_pending %}
co_raters AS (
    SELECT {{ o_ }}r.user_id{{ pending }}, {{ engine.real("sum(r.sign)") }} AS n, sum(r.sign * (o.value - r.value)) AS lead
    FROM {{ own_raters() | indent(4) }}
    GROUP BY {{ o_ }}r.user_id{{ pending }}
),
scores AS (
    SELECT {{ t_ }}t.item_id, sum(t.total) / sum(t.n) AS score, sum(t.n) AS support
    FROM (
        {{ caller() | trim | indent(8) }}
    ) AS t
    GROUP BY {{ t_ }}t.item_id
    HAVING sum(t.n) > 0
)
{%- endmacro %}

{% macro from_co_rater(scope, sign) -%}
{{ common.subject(scope, "x") }}y.item_id, {{ sign }} * x.n AS n, {{ sign }} * (x.n * y.value + x.lead) AS total
{%- endmacro %}

{% macro self_evidence(scope) -%}
{% set count = "i.n - 1" if scope.held_out else "i.n" %}
SELECT {{ common.subject(scope, "o") }}o.item_id, -({{ count }}), -({{ count }}) * o.value
FROM own AS o
{{ common.totals("item", "i", "o.item_id") }}
{%- endmacro %}

{# One pass over the ratings at most. Without an index, that is quicker than finding the user's items in the cache. #}
{% macro all_items(scope) -%}
{% call scores(scope, split_pending=engine.has_indexes) %}
{% if engine.has_indexes %}
{% import "postgres/unpaired.sql" as unpaired with context %}
{% for stored in [schema ~ "._item_pairs", "(" ~ unpaired.terms("item", "o.item_id") ~ ")"] %}
SELECT {{ common.subject(scope, "o") }}c.b AS item_id, {{ engine.real("c.n") }} AS n, c.sum_b - c.sum_a + c.n * o.value AS total
FROM (SELECT * FROM own WHERE {{ pairs.is_cached("item") }} OFFSET 0) AS o
{{ engine.lookup(stored, "c", "c.a = o.item_id") }}
UNION ALL
{% endfor %}
{% call(sign) pairs.uncached_co_ratings("item", "co_raters", "true") %}
{{ from_co_rater(scope, sign) }}
{% endcall %}

UNION ALL
SELECT {{ common.subject(scope, "o") }}o.item_id, -r.sign, -r.sign * o.value
FROM {{ own_raters() }}
WHERE (r.pending OR NOT {{ pairs.is_cached("item") }}) AND {{ engine.argument("include_rated") }}
{% else %}
SELECT {{ from_co_rater(scope, "y.sign") }}
FROM co_raters AS x
{{ engine.join_many(schema ~ "._user_rows", "y", "y.user_id = x.user_id", "user") }}
UNION ALL
{{ self_evidence(scope) }}
{% endif %}
{% endcall %}
{%- endmacro %}

{# For a model without item pairs. Someone whose rating is held out is no rater of that item. #}
{% macro targets(scope) -%}
{% call scores(scope) %}
SELECT {{ from_co_rater(scope, "y.sign") }}
FROM (
    SELECT t.subject, r.user_id, r.item_id, r.value, r.sign
    FROM targets AS t
    {{ engine.lookup(schema ~ "._item_rows", "r", "r.item_id = t.item_id") }}
    {{ "WHERE r.user_id <> t.user_id" if scope.held_out }}
    OFFSET 0  -- or the planner joins each target to all of its subject's co-raters first
) AS y
JOIN co_raters AS x ON x.subject = y.subject AND x.user_id = y.user_id
UNION ALL
{{ self_evidence(scope) }}
{% endcall %}
{%- endmacro %}
