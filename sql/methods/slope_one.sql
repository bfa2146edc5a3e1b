{#
  The Slope One family (Lemire and Maclachlan; Menezes, equations 1 to 7). Over the user's items j:

      prediction(u, i) = sum weight * (deviation(i, j) + r(u, j)) / sum weight
      weight           = frequency(i, j) * usefulness(u, j)          (1 in plain Slope One)
      deviation(i, j)  = the mean of r(v, i) - r(v, j) over co-raters v, each weighted by 1 + boost(v)

  A member of the family is a choice of `boosts` and of `usefulness`.
#}
{% import "methods/common.sql" as common with context %}
{% import "methods/item_evidence.sql" as items with context %}
{% import "methods/linear_slope_one.sql" as linear with context %}
{% import "methods/usefulness.sql" as useful with context %}

{% macro family(scope, boosts=none, usefulness=none, by_frequency=true) -%}
{{ items.evidence(scope, ["n", "sum_a", "sum_b"], boosts) }},
{% if usefulness %}
    {# A held-out rating stays in the sums here: it is in no deviation between two other items. #}
    {% if scope.get("errors") %}
errors AS (SELECT * FROM {{ scope.errors }} AS x WHERE x.subject IN (SELECT subject FROM subjects)),
    {% elif scope.targeted %}
{{ useful.own_pairs() }},
{{ useful.errors("own_pairs") }},
    {% else %}
{{ useful.errors("item_pairs") }},
    {% endif %}
    {% if not scope.held_out %}
usefulness AS {{ engine.computed_once }}(
    SELECT x.subject, x.item_id, {{ usefulness("x.error / x.n") | indent(4) }} AS usefulness FROM errors AS x
),
    {% endif %}
{% endif %}
scores AS (
    SELECT {{ common.subject(scope, "e") }}e.item_id, sum(e.weight * e.estimate) / sum(e.weight) AS score, sum(e.n) AS support
    FROM (
        SELECT e.subject, e.item_id, e.n,
        {% if boosts %}
               e.value + (e.sum_a - e.sum_b + e.boosted_difference) / (e.n + e.boost) AS estimate,
        {% else %}
               e.value + (e.sum_a - e.sum_b) / e.n AS estimate,
        {% endif %}
        {% if not usefulness %}
               {{ "e.n" if by_frequency else "1" }} AS weight
        FROM evidence AS e
        {% elif scope.held_out %}
            {% set held_error = useful.error("e.value", "(e.sum_a - e.sum_b + e.held - e.value) / (e.n + 1)", "e.held") %}
               e.n * {{ usefulness("(x.error - " ~ held_error ~ ") / (x.n - 1)") | indent(15) }} AS weight
        FROM evidence AS e
        JOIN errors AS x ON x.subject = e.subject AND x.item_id = e.rated_id
        {% else %}
               e.n * x.usefulness AS weight
        FROM evidence AS e
        JOIN usefulness AS x ON x.subject = e.subject AND x.item_id = e.rated_id
        {% endif %}
    ) AS e
    GROUP BY {{ common.subject(scope, "e") }}e.item_id
    HAVING sum(e.weight) > 0
)
{%- endmacro %}

{% macro chosen_boosts() -%}
(
    SELECT user_id, boost FROM {{ schema }}._indegrees WHERE {{ common.setting("mso_weight") }} = 'indegree'
    UNION ALL
    SELECT user_id, boost FROM {{ schema }}._pageranks WHERE {{ common.setting("mso_weight") }} = 'pagerank'
)
{%- endmacro %}

{% macro slope_one(scope) %}{{ family(scope, by_frequency=false) }}{% endmacro %}
{% macro wso(scope) -%}
{{ linear.all_items(scope) if not scope.targeted else family(scope) if model.may_cache("item") else linear.targets(scope) }}
{%- endmacro %}
{% macro idbso(scope) %}{{ family(scope, boosts=schema ~ "._indegrees") }}{% endmacro %}
{% macro prbso(scope) %}{{ family(scope, boosts=schema ~ "._pageranks") }}{% endmacro %}
{% macro liuso(scope) %}{{ family(scope, usefulness=useful.linear) }}{% endmacro %}
{% macro eiuso(scope) %}{{ family(scope, usefulness=useful.exponential) }}{% endmacro %}
{% macro mso(scope) %}{{ family(scope, boosts=chosen_boosts(), usefulness=useful.chosen) }}{% endmacro %}
