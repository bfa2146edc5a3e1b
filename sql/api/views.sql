{# The model in the papers' terms and in ratings, exact in any snapshot. #}
{% import "methods/common.sql" as common with context %}
{% import "methods/pearson.sql" as pearson with context %}
{% import "model/pairs.sql" as pairs with context %}
{% set unit, square = model.unit, engine.real(model.unit * model.unit) %}
{% for axis in axes %}

{% call engine.view(axis ~ "_stats", public=true) %}
SELECT {{ axis }}_id, CAST(n AS bigint) AS n, total / n / {{ unit }} AS mean FROM {{ schema }}._{{ axis }}_totals
{% endcall %}
{% endfor %}

{% call engine.view("user_pairs", public=true) %}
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
{% call engine.view("item_pairs", public=true) %}
SELECT p.a AS item_a, p.b AS item_b, CAST(p.n AS bigint) AS frequency, (p.sum_a - p.sum_b) / p.n / {{ unit }} AS deviation,
       {{ pearson.similarity() | indent(7) }} AS similarity
FROM (
    SELECT p.*, p.sum_a / p.n AS mean_a, p.sum_b / p.n AS mean_b
    FROM (
        {{ pairs.present("item") | indent(8) }}
    ) AS p
) AS p
{% endcall %}

{% call engine.view("user_weights", public=true) %}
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
