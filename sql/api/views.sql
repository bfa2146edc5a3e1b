{# The model in the papers' terms and in ratings, exact in any snapshot. #}
{% import "methods/common.sql" as common with context %}
{% import "methods/pearson.sql" as pearson with context %}
{% import "model/gaps.sql" as gaps with context %}
{% import "model/pairs.sql" as pairs with context %}
{% set unit, square = model.unit, engine.real(model.unit * model.unit) %}

{% macro view(name) -%}
{% set query = caller() | trim %}
{% call engine.view(name, public=true) %}
{{ query }}
WHERE (SELECT CASE WHEN {{ gaps.CHECK[0] }} THEN {{ engine.fail(gaps.CHECK[1]) }} IS NULL ELSE true END)
{% endcall %}
{%- endmacro %}
{% for axis in axes %}

{% call view(axis ~ "_stats") %}
SELECT {{ axis }}_id, CAST(n AS bigint) AS n, total / n / {{ unit }} AS mean FROM {{ schema }}._{{ axis }}_totals
{% endcall %}
{% endfor %}

{% call view("user_pairs") %}
SELECT p.a AS user_a, p.b AS user_b, CAST(p.n AS bigint) AS n, p.sum_a / {{ unit }} AS sum_a, p.sum_b / {{ unit }} AS sum_b,
       {{ pearson.factor("a", "b") }} / {{ square }} AS b,
       {{ pearson.factor("a", "a") }} / {{ square }} AS c,
       {{ pearson.factor("b", "b") }} / {{ square }} AS d,
       {{ pearson.similarity() | indent(7) }} AS similarity
FROM (
    SELECT p.*, a.total / a.n AS mean_a, b.total / b.n AS mean_b
    FROM (
        {{ pairs.present("user") | indent(8) }}
    ) AS p
    {{ common.totals("user", "a", "p.a") }}
    {{ common.totals("user", "b", "p.b") }}
) AS p
{% endcall %}

-- Here the similarity is Pearson's correlation about the means of the co-ratings.
{% call view("item_pairs") %}
SELECT p.a AS item_a, p.b AS item_b, CAST(p.n AS bigint) AS frequency, (p.sum_a - p.sum_b) / p.n / {{ unit }} AS deviation,
       {{ pearson.similarity() | indent(7) }} AS similarity
FROM (
    SELECT p.*, p.sum_a / p.n AS mean_a, p.sum_b / p.n AS mean_b
    FROM (
        {{ pairs.present("item") | indent(8) }}
    ) AS p
) AS p
{% endcall %}

{% call view("user_weights") %}
SELECT u.user_id, 1 + coalesce(i.boost, 0) AS indegree,
       (1 - {{ common.setting("pagerank_damping") }}) * (1 + coalesce(p.boost, 0)) AS pagerank
FROM (
    SELECT user_id FROM {{ schema }}._user_totals
    UNION
    SELECT truster_id FROM {{ schema }}._trust_edges
    UNION
    SELECT trustee_id FROM {{ schema }}._trust_edges
) AS u
LEFT JOIN {{ schema }}._indegrees AS i ON i.user_id = u.user_id
LEFT JOIN {{ schema }}._pageranks AS p ON p.user_id = u.user_id
{% endcall %}
