{#
  Menezes, equations 9 to 11. An item is useful for a user when it alone predicts their ratings well:

      MAE(u, j) = mean over u's items k of |r(u, j) + deviation(k, j) - r(u, k)|      (j among them)
      linear = max_mae - MAE, and at least 0        exponential = usefulness_base ^ (max_mae - MAE)

  The exponent is counted in stars, so that the same base suits any scale.
#}
{% import "methods/common.sql" as common with context %}
{% import "model/pairs.sql" as pairs with context %}

{% macro error(value_j, deviation, value_k) -%}
abs({{ value_j }} + {{ deviation }} - {{ value_k }}) / {{ model.unit }}
{%- endmacro %}

{# `errors`: the sum of equation 9 and its count. `deviations` names pair sums that cover the rated items,
   and `judged` those rows of `own` that are wanted. #}
{% macro errors(deviations, judged="own") -%}
errors AS (
    SELECT e.subject, e.item_id, sum(e.error) AS error, count(*) AS n
    FROM (
        SELECT j.subject, j.item_id, {{ error("j.value", "(p.sum_b - p.sum_a) / p.n", "j.other_value") }} AS error
        FROM (
            SELECT j.subject, j.item_id, j.value, k.item_id AS other_id, k.value AS other_value
            FROM {{ judged }} AS j
            {{ engine.join_many("own", "k", "k.subject = j.subject", "user") }}
            OFFSET 0  -- or the planner joins each rating to all of its item's pairs first
        ) AS j
        JOIN {{ deviations }} AS p ON p.a = j.item_id AND p.b = j.other_id
        UNION ALL
        SELECT subject, item_id, 0 FROM {{ judged }}
    ) AS e
    GROUP BY e.subject, e.item_id
)
{%- endmacro %}

{% macro own_pairs() -%}
own_pairs AS (
    {{ pairs.present("item", "rated_items", "rated_items", ["n", "sum_a", "sum_b"]) | indent(4) }}
)
{%- endmacro %}

{% macro linear(mae) -%}
greatest({{ common.setting("max_mae") }} - {{ mae }}, 0)
{%- endmacro %}

{% macro exponential(mae) -%}
{# Held within e^-600 to e^600, which only absurd settings reach, so that no sum overflows. #}
exp(least(greatest(ln({{ common.setting("usefulness_base") }}) * ({{ common.setting("max_mae") }} - {{ mae }}) / {{ model.scale.star | literal }}, -600), 600))
{%- endmacro %}

{% macro chosen(mae) -%}
CASE {{ common.setting("mso_usefulness") }}
    WHEN 'linear' THEN {{ linear(mae) }}
    WHEN 'exponential' THEN {{ exponential(mae) }}
    ELSE 1
END
{%- endmacro %}
