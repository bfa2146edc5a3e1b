{# How near the predictions come, over the ratings of all folds together. #}
{% import "methods/common.sql" as common with context %}

{# `counted` is the prediction as `missing` has it count, and NULL where it does not. #}
{% macro outcomes(method, missing) -%}
SELECT t.*, p.source <> 'baseline' AS covered,
       CASE WHEN covered THEN p.prediction ELSE {{ {"fallback": "p.prediction", "skip": "NULL", "zero": "0"}[missing] }} END AS counted
FROM predictions AS p
JOIN truths AS t USING (user_id, item_id)
WHERE p.method = {{ method | literal }}
{%- endmacro %}

{# A sum that is 4 on paper may come out as 3.9999999999999996. #}
{% macro reaches(value, threshold) -%}
{{ common.rounded(value) }} >= {{ common.rounded(threshold) }}
{%- endmacro %}

{% macro errors(prediction, prefix="") -%}
avg(abs({{ prediction }} - rating)) AS {{ prefix }}mae, sqrt(avg(({{ prediction }} - rating) ^ 2)) AS {{ prefix }}rmse
{%- endmacro %}

{# Menezes, equations 13 to 15. #}
{% macro retrieval(threshold, suffix="") -%}
{% set retrieved, relevant = reaches("counted", threshold), reaches("rating", threshold) %}
{% set hits = "count(*) FILTER (" ~ retrieved ~ " AND " ~ relevant ~ ")" %}
{{ hits }} / nullif(count(*) FILTER ({{ retrieved }}), 0) AS precision{{ suffix }},
{{ hits }} / nullif(count(*) FILTER ({{ relevant }}), 0) AS recall{{ suffix }},
2 * {{ hits }} / nullif(count(*) FILTER ({{ retrieved }}) + count(*) FILTER ({{ relevant }}), 0) AS f1{{ suffix }}
{%- endmacro %}

{% macro metrics(method, missing, threshold) -%}
WITH outcomes AS ({{ outcomes(method, missing) }})
SELECT {{ errors("counted") }}, {{ errors("baseline", "bias_") }},
       (SELECT avg(CAST(covered AS integer)) FROM outcomes) AS coverage,
       {{ retrieval(threshold | literal) | indent(7) }},
       {{ retrieval("user_mean", "_at_user_mean") | indent(7) }}
FROM outcomes
WHERE counted IS NOT NULL
{%- endmacro %}

{% macro differences(method, against, missing) -%}
SELECT {{ common.rounded("abs(a.counted - a.rating) - abs(b.counted - b.rating)") }} AS difference
FROM ({{ outcomes(method, missing) }}) AS a
JOIN ({{ outcomes(against, missing) }}) AS b USING (user_id, item_id)
{%- endmacro %}
