{# A rating: the method's where it has enough support, and the baseline otherwise. #}
{% import "methods/baseline.sql" as baseline with context %}
{% import "methods/common.sql" as common with context %}
{% import "methods/index.sql" as methods with context %}

{#
  `who` defines `subjects` and `own`, and `asked` is a query for distinct (subject, user_id, item_id),
  with `held` if `held_out`. Yields (user_id, item_id, prediction, support, source).
#}
{% macro predict(method, who, asked, min_support, many=false, held_out=false) -%}
{% set scope = {"many": many, "targeted": true, "held_out": held_out} %}
WITH {{ who }},
asked AS ({{ asked }}),
{{ baseline.targets(scope) }},
{{ methods.scores(method, scope) }}
SELECT t.user_id, t.item_id, {{ common.as_rating("coalesce(s.score, t.baseline)") }} AS prediction,
       CAST(coalesce(s.support, 0) AS bigint) AS support,
       CASE WHEN s.score IS NULL THEN 'baseline' ELSE {{ method | literal }} END AS source
FROM targets AS t
LEFT JOIN (SELECT * FROM scores AS s WHERE s.support >= {{ min_support }}) AS s ON s.subject = t.subject AND s.item_id = t.item_id
{%- endmacro %}
